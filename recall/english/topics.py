"""Words of software work that name one thing, and tools that do one job. One group a line."""

RIVALS = """
npm pnpm yarn bun
pip poetry uv pipenv conda pdm hatch
maven gradle bazel
cocoapods carthage spm
webpack vite parcel rspack
jest vitest mocha jasmine ava
cypress playwright selenium puppeteer
pytest unittest nose
rspec minitest
junit testng
black yapf autopep8
mypy pyright pyre
postgres postgresql mysql mariadb sqlite
prisma drizzle sequelize typeorm knex
react vue svelte angular
redux zustand mobx jotai recoil
django flask fastapi
express fastify koa hono
moment dayjs luxon
requests httpx aiohttp
terraform pulumi cloudformation opentofu
docker podman
tabs spaces
single double
main master trunk
camelcase pascalcase snake_case kebab-case
lf crlf
"""
"""A project picks one of each group, so two statements that differ only in these conflict."""

SAME = """
pr prs mr pull
repo repository
docs doc documentation
dependency deps dep library lib libs
config configuration
env environment
prod production
db database
auth authentication login
function method func
variable var
argument arg parameter param
folder directory dir
flag toggle
email mail
colour color
image picture photo
kubernetes k8s
translation i18n
accessibility a11y
python py
javascript js
typescript ts
yaml yml
max maximum
min minimum
app application
ticket issue
"""
"""Short forms and synonyms."""

NEAR = """
repo repository codebase monorepo
docs doc documentation readme manual
dependency deps dep package library lib libs module crate gem
config settings option
dev development local localhost
db database sql table schema
migration migrate schema
test spec suite testing
e2e browser integration acceptance
mock stub fake fixture
coverage covered
ci pipeline build workflow actions jenkins circleci buildkite
deploy release ship rollout publish
review approval approve reviewer lgtm signoff
merge land squash rebase
branch trunk master
version semver tag bump pin
changelog notes
ticket issue bug jira linear asana trello backlog
error exception failure panic throw raise unwrap
log logger logging print console
monitoring metrics dashboard telemetry tracing observability datadog grafana prometheus
crash sentry bugsnag crashlytics rollbar
alert page pager oncall pagerduty opsgenie
auth authentication login signin session oauth jwt sso
secret credential password token vault
encrypt hash bcrypt argon2 scrypt
type typing annotation hint
comment docstring jsdoc javadoc
name naming prefix suffix
indent indentation whitespace tabs spaces
length long width wide column character chars wrap
limit max maximum cap ceiling
min minimum least floor threshold
format formatter prettier biome black ruff gofmt rustfmt
lint linter eslint biome ruff flake8 pylint clippy rubocop oxlint
delete remove drop erase purge
edit modify change touch
cache caching ttl redis memcached cdn
queue broker kafka rabbitmq sqs nats pubsub
job task worker background celery sidekiq rq
schedule cron nightly daily weekly hourly
timeout deadline expire expiry ttl
retry backoff attempt
time date timestamp datetime timezone utc
money price amount currency cents decimal
api endpoint route handler
rest graphql grpc trpc protobuf
response reply answer return
request call fetch axios http
pagination paginate page cursor offset
id identifier key uuid ulid
orm sqlalchemy hibernate prisma drizzle sequelize typeorm
storage bucket s3 gcs blob upload
host hosting aws gcp azure heroku vercel netlify cloud region
container docker image alpine
kubernetes k8s cluster pod helm kustomize
infra infrastructure iac terraform pulumi
frontend ui screen client
backend server service
css style stylesheet sass scss tailwind
colour color theme palette
image picture photo icon
component widget view
state store redux zustand
form validation validate zod yup joi pydantic
translation i18n locale localisation localization
accessibility a11y aria
email mail smtp sendgrid mailgun ses
chat slack discord teams
payment billing checkout stripe braintree paypal adyen
search elasticsearch opensearch algolia solr
analytics tracking mixpanel amplitude posthog segment
async await promise callback coroutine
thread concurrency parallel
markdown md rst
yaml yml toml json
mobile ios android
user customer account
ai agent assistant llm
site generator docs docusaurus hugo jekyll sphinx mkdocs
bundler bundle build webpack vite esbuild rollup
chart plot graph matplotlib seaborn plotly d3
dataframe pandas polars numpy
model training pytorch tensorflow jax keras
experiment tracking mlflow wandb
pipeline dag orchestration airflow dagster prefect
warehouse snowflake bigquery redshift databricks
serialize serialise parse encode decode json
injection di hilt dagger koin
navigation router routing
proxy nginx caddy traefik apache
shell script bash zsh sh
ask permission confirm consent approval
hook precommit husky lefthook
license licence copyright header
backup snapshot dump retention
null nil none optional
inherit inheritance subclass composition
day week month hour minute second
start startup boot launch
upgrade update bump renovate dependabot
short brief concise terse verbose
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
