"""CSS custom properties and components from DESIGN.md."""
