from recall_adapters.agents import targetable as every

__all__ = ["every"]
