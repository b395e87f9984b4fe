"""Words of software work that name one thing, and tools that do one job. One group a line."""

RIVALS = """
npm pnpm yarn bun
pip poetry uv pipenv pdm conda
tabs spaces
single double
camelcase snake_case kebab-case pascalcase
main master trunk
lf crlf
jest vitest mocha jasmine ava
pytest unittest nose2
playwright cypress selenium puppeteer webdriverio
webpack vite rollup esbuild parcel rspack turbopack
eslint biome oxlint tslint
prettier biome dprint
ruff flake8 pylint
black ruff yapf autopep8
mypy pyright pyre
react vue angular svelte solidjs preact
django flask fastapi litestar
express fastify koa hono nestjs
postgres mysql mariadb sqlite mongodb
prisma drizzle typeorm sequelize knex kysely
redux zustand mobx jotai recoil
maven gradle
aws gcp azure
terraform pulumi cloudformation cdk opentofu
docker podman
moment dayjs date-fns luxon
zod yup joi valibot
pytorch tensorflow jax
pandas polars
axios ky superagent
esm commonjs
tailwind bootstrap styled-components bulma
"""
"""A project picks one of each group, so two statements that differ only in these conflict."""

SAME = """
repo repository
config configuration cfg conf
db database
doc documentation
dependency dep
env environment
prod production
dev development
pr mr pull-request merge-request
js javascript
ts typescript
py python
k8s kubernetes
postgres postgresql pg
mongo mongodb
auth authentication authn
authorization authorisation authz
dir directory folder
func function fn
var variable
param parameter arg argument
msg message
err error
lib library
pkg package
app application
a11y accessibility
i18n internationalization internationalisation
perf performance
regex regexp
spec specification
infra infrastructure
temp tmp temporary
delete remove
img image
color colour
cred credential
e2e end-to-end
"""
"""Short forms and synonyms."""

NEAR = """
cache caching ttl redis memcached invalidate
log logger logging print println console winston pino structlog
error exception throw catch raise panic unwrap swallow
retry backoff jitter timeout idempotent deadline
secret credential password token vault dotenv leak
auth login session jwt oauth sso cookie auth0
permission role rbac acl privilege authorization iam
encrypt tls ssl https certificate cipher kms
hash bcrypt argon2 salt md5 sha256 scrypt
sanitize escape xss injection csp innerhtml
cors csrf origin samesite
pii privacy gdpr redact anonymize personal mask
vulnerability cve audit snyk dependabot advisory
validate schema zod pydantic joi yup input
throttle ratelimit quota rate debounce
api endpoint route rest graphql grpc trpc
http fetch axios request httpx client
pagination paginate cursor offset page
serialize json yaml toml xml protobuf
websocket sse realtime poll socket
queue kafka rabbitmq sqs broker consumer pubsub
job worker cron celery sidekiq background schedule
async await promise callback coroutine asyncio
thread mutex lock concurrency race goroutine deadlock
database postgres mysql sqlite mongodb dynamodb
migration migrate alembic flyway liquibase schema ddl
orm sql query prisma sqlalchemy drizzle hibernate
transaction rollback atomic isolation
id uuid ulid identifier autoincrement nanoid
date time timezone utc timestamp datetime dayjs
money currency decimal cent float price
payment billing stripe invoice refund subscription
email smtp sendgrid mail ses mailgun
storage bucket s3 blob upload gcs
search elasticsearch opensearch algolia solr
backup restore snapshot retention recovery
config setting environment dotenv env
flag toggle launchdarkly rollout experiment
metric monitor prometheus grafana datadog dashboard
trace span opentelemetry jaeger telemetry
alert oncall pagerduty incident outage postmortem
crash sentry crashlytics bugsnag rollbar
analytics tracking mixpanel amplitude posthog segment
deploy release ship rollout production staging canary
ci pipeline workflow jenkins circleci buildkite
container docker dockerfile image podman compose alpine
kubernetes helm kubectl pod cluster kustomize namespace
terraform pulumi cloudformation infrastructure provision ansible
cloud aws gcp azure region
serverless lambda vercel netlify cloudflare heroku
proxy nginx caddy ingress gateway traefik
network firewall vpc subnet port dns
cost budget spend expensive cheap
dependency package library vendor third-party install
npm pnpm yarn bun lockfile
pip poetry uv virtualenv venv conda
pin upgrade bump renovate dependabot outdated
version semver tag release major minor
changelog changeset release note
monorepo workspace turborepo nx lerna
bundle bundler webpack vite esbuild rollup
makefile justfile taskfile cmake bazel gradle
shell bash zsh script shellcheck powershell posix
commit message conventional subject prefix trailer
branch main master trunk develop gitflow
merge rebase squash fast-forward conflict
push force amend history reset rewrite
pr review reviewer approve codeowner draft
hook pre-commit husky lefthook no-verify
sign gpg signoff dco signature
attribution co-author co-authored-by trailer credit
ticket issue jira linear backlog
gitignore ignore untracked artifact
generated codegen autogenerated regenerate protoc
license copyright spdx gpl mit header
test pytest jest vitest junit unittest spec
mock stub fake spy patch msw
e2e playwright cypress selenium browser
fixture factory seed faker testdata
coverage codecov uncovered threshold
flaky skip quarantine xfail intermittent
snapshot golden baseline screenshot
assert assertion expect matcher
benchmark performance profile latency optimize slow
lint linter eslint ruff clippy biome warning
format formatter prettier black gofmt rustfmt
indent tab space whitespace indentation
quote apostrophe backtick semicolon comma
length width wrap column long
naming name camelcase snake_case kebab-case pascalcase abbreviation
type annotation hint mypy typescript pyright any
null undefined nil optional nullable
import export barrel alias relative absolute
comment docstring jsdoc javadoc annotate
todo fixme hack placeholder
constant magic hardcode literal enum
class inheritance composition functional oop mixin
immutable mutate const readonly freeze
refactor cleanup duplicate abstraction dry
deprecate legacy compatibility breaking shim backward
folder directory layout structure colocate
readme documentation guide wiki tutorial
diagram mermaid plantuml adr architecture
spelling british american english language grammar
emoji emoticon unicode ascii
component react vue svelte hook prop
state redux zustand store context mobx
css tailwind sass scss stylesheet style
color theme palette dark hex
font typography icon svg lucide
accessibility aria wcag alt contrast keyboard
translation locale i18n localize rtl
responsive breakpoint viewport mobile desktop
animation transition motion framer
form field formik input submit
ssr hydration prerender nextjs seo
ios swift swiftui uikit xcode cocoapods
android kotlin compose jetpack gradle
flutter dart expo react-native
notification push apns fcm toast
dataframe pandas polars spark numpy
etl airflow dbt dagster warehouse snowflake bigquery
notebook jupyter ipynb colab
train model checkpoint pytorch tensorflow epoch
experiment mlflow wandb seed reproducible
gpu cuda vram precision batch
llm prompt openai anthropic embedding rag
dataset split holdout leakage evaluation parquet
ask confirm permission approval clarify consent
concise brief verbose terse short summary reply
plan propose outline approach design
scope unrelated minimal diff focused
delete destructive drop wipe rm truncate
guess assume verify invent fabricate evidence
apologize flatter praise tone filler preamble
"""
"""Looser than `RIVALS`: enough to show two claims side by side, never to call them a conflict."""

GENERAL = frozenset(
    """add added again ago all allow allowed already also always another anymore anything avoid
    back bad banned before being best better bit both can't cannot cant code doesn doesnt don done
    dont each either else enough ever every everything everywhere favor favour feel file files fine
    forbidden forget free get gets go goes going gone good got here however ignore instead isn isnt
    just keep least let like ll longer made make makes may mind more most much must need needed
    needs never new no nor not nothing now off ok okay old once one only other out over own per
    please pls prefer project put rather re really require required rule rules run running runs
    same shall since some something stay still stop such sure take team thats thing things through
    too two under unless until up use used uses using ve very via want way well whenever while
    within without won work write written yet after""".split()
)
"""Words that rules on any subject have."""


def rival_groups() -> dict[str, int]:
    """Each rival, with the number of its group."""
    return {word: at for at, line in enumerate(RIVALS.split("\n")) for word in line.split()}


def beside(spellings: set[str], table: str) -> list[str]:
    """The words that share a group of `table` with one of `spellings`."""
    groups = (line.split() for line in table.split("\n"))
    return [word for group in groups if not spellings.isdisjoint(group) for word in group]
