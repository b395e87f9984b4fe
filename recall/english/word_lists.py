"""How much a word says in a request to a coding agent. A vault is too small to learn that from."""

from recall.english.stop_words import STOPWORDS

EMPTY = STOPWORDS | frozenset(
    """able above actually after again against ago all allow almost along already also always am
    another anyone anything around ask avoid away back bad because before being below best better
    between both cannot come d didn does doesn doing don done down during each either else enough
    etc even ever every everything few first five four get give go goes going gone good got great
    here hmm however idea instead isn just keep kept know last least less let like ll look lot m
    make many may maybe mean might more most much must need never new next no nobody none nor not
    nothing now off ok okay old once one only onto other out over own per please prefer put quite
    rather re really right said same say second see seem several shall since some someone something
    still such sure take tell ten thank thing think though three through too try twice two under
    unless until up upon use used using ve very via want way well whether while within without won
    yes yet""".split()
)
"""Words that are no evidence at all."""

EVERYDAY = frozenset(
    """access action add address answer app apply application argument array arrive base begin big
    bit block body bottom break broken bug build built button call card case cause change check
    choose class clean clear click client close code column command comment common compare complete
    component condition config connect constant contain content context continue control convert
    copy correct count create current custom customer data date day debug default define delete
    describe design detail develop different directory display doc document duplicate easy edit
    element empty end engineer enter entry error event example exist expect explain export fail fast
    feature field file fill filter final find finish fix flow folder follow form format full
    function generate global group guide hand handle happen hard head header help helper high hold
    hour id implement import improve include index information input insert inside instance
    interface internal issue item job key kind language large late leave left level library limit
    line link list live load local logic long loop low main manage map mark match meet memory
    message method minute miss mode model module month move name night note number object open
    operator option order output page parameter parse part pass path pattern people place plan point
    possible present print problem process program project provide public pull push query question
    quick random reach read real reason record refactor remember remove rename replace repo report
    request require response rest result return review root row rule run save screen script search
    section select send sent serve server service set setting share short show side simple size slow
    small sort source split stand start state statement stay step stop store string structure style
    support switch system table tag task team term test text time today tool top track turn type
    unit update user valid value variable version view wait week word work wrap write written wrong
    year zero""".split()
)
"""Words that turn up in requests on any subject, so that one of them alone shows nothing."""

ALIKE = (
    "database, db, postgres, postgresql, mysql, sqlite, sql",
    "kubernetes, k8s, kubectl, helm",
    "docker, dockerfile",
    "deploy, deployment, rollout",
    "production, prod",
    "pull request, pr, merge request",
    "end to end, e2e",
    "continuous integration, ci",
    "package manager, dependency, npm, pnpm, yarn",
    "package manager, dependency, pip, uv, poetry, conda",
    "authentication, auth, login, sign in, oauth, sso",
    "secret, credential, password, api key",
    "accessibility, a11y, wcag, aria, screen reader",
    "translation, i18n, localization, localisation",
    "lint, linter, eslint, ruff, flake8, clippy",
    "formatter, prettier, gofmt, rustfmt",
    "javascript, js",
    "typescript, ts",
    "css, stylesheet, scss",
    "timezone, time zone, utc",
    "environment variable, env var, dotenv",
    "backup, back up, restore",
    "money, currency",
    "cron, crontab, scheduled job",
    "rate limit, throttle, 429",
    "email, e mail, smtp",
)
"""Names for one thing, or for a kind and its usual members."""
