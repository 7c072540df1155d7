"""Tokens that are known by their shape alone. The tests need an invented sample of each."""

_ALNUM = "[A-Za-z0-9]"
_URLSAFE = r"[\w-]"
_HEX = "[0-9a-f]"

# RE2, without capturing groups.
# Where the prefix is unmistakable the length is lenient, so that a cut token is still found.
FORMATS = (
    r"ops_eyJ[\w+/=-]{20,}",  # 1Password
    r"A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}",  # 1Password
    r"p8e-[\w-]{32,}",  # Adobe
    r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",  # age
    rf"pat{_ALNUM}{{14}}\.{_HEX}{{32,}}",  # Airtable
    rf"LTAI{_ALNUM}{{12,}}",  # Alibaba Cloud
    rf"sk-ant-{_URLSAFE}{{16,}}",  # Anthropic
    rf"apify_api_{_ALNUM}{{30,}}",  # Apify
    rf"(?:AKCp|cmVmdGtu){_ALNUM}{{50,}}",  # Artifactory
    r"AT(?:ATT3|CTT3|BB)[\w=-]{24,}",  # Atlassian
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}",  # AWS
    r"ABSK[A-Za-z0-9+/]{40,}=*",  # AWS Bedrock
    r"bedrock-api-key-[A-Za-z0-9+/]{28,}=*",  # AWS Bedrock
    r"[\w~.]{3}\dQ~[\w~.-]{31,}",  # Azure
    r"BBDC-[A-Za-z0-9+/=]{32,}",  # Bitbucket
    rf"xkeysib-{_URLSAFE}{{20,}}",  # Brevo
    rf"bkua_{_ALNUM}{{20,}}",  # Buildkite
    r"csk-[a-z0-9]{40,}",  # Cerebras
    r"CCI(?:PAT|PRJ)_\w{20,}",  # CircleCI
    rf"CLOJARS_{_ALNUM}{{60}}",  # Clojars
    rf"v1\.0-{_HEX}{{24}}-{_HEX}{{40,}}",  # Cloudflare
    r"CCDB1_\w{40,}",  # CockroachDB
    rf"cio{_ALNUM}{{32}}\b",  # crates.io
    rf"dapi{_HEX}{{32}}(?:-\d)?",  # Databricks
    rf"dd[po]_{_ALNUM}{{36}}",  # Deno
    rf"do[opr]_v1_{_HEX}{{20,}}",  # DigitalOcean
    rf"[MNO][A-Za-z0-9]{{23,25}}\.{_URLSAFE}{{6}}\.{_URLSAFE}{{27,}}",  # Discord
    rf"discord(?:app)?\.com/api/webhooks/\d+/{_URLSAFE}{{20,}}",  # Discord webhook
    rf"dckr_[po]at_{_URLSAFE}{{20,}}",  # Docker
    r"SWM(?:TKN|KEY)-1-[\w+/-]{40,}",  # Docker Swarm
    r"dp\.(?:pt|st|sa|ct)\.[\w.-]{30,}",  # Doppler
    r"duffel_(?:live|test)_[\w=-]{30,}",  # Duffel
    rf"dt0[cs]\d\d\.{_ALNUM}{{8,}}\.{_ALNUM}{{40,}}",  # Dynatrace
    rf"EZ[AT]K{_ALNUM}{{54}}",  # EasyPost
    r"essu_[\w=-]{40,}",  # Elastic
    rf"EAA[CM]{_ALNUM}{{100,}}",  # Facebook
    rf"figd_{_URLSAFE}{{20,}}",  # Figma
    r"FLWSECK(?:_TEST)?-[\w-]{12,}",  # Flutterwave
    r"(?:fm1[ar]|fm2|fo1)_[\w+/=-]{40,}",  # Fly.io
    r"fio-u-[\w=-]{40,}",  # Frame.io
    rf"gh[pousr]_{_ALNUM}{{16,}}",  # GitHub
    r"github_pat_\w{20,}",  # GitHub
    # GitLab
    rf"gl(?:pat|dt|rt|ptt|oas|cbt|ffct|ft|imt|agent|soat)-{_URLSAFE}{{16,}}(?:\.\w\w\.\w+)?",
    rf"GR1348941{_URLSAFE}{{20,}}",  # GitLab runner
    rf"AIza{_URLSAFE}{{30,}}",  # Google
    rf"AQ\.Ab8{_URLSAFE}{{30,}}",  # Google
    rf"GOCSPX-{_URLSAFE}{{20,}}",  # Google OAuth
    rf"ya29\.(?:\w\.)?{_URLSAFE}{{20,}}",  # Google OAuth
    rf"1//0{_URLSAFE}{{30,}}",  # Google OAuth
    r"gl(?:sa|c)_[\w+/=]{32,}",  # Grafana
    r"eyJrIjoi[A-Za-z0-9+/]{50,}=*",  # Grafana
    rf"gsk_{_ALNUM}{{20,}}",  # Groq
    rf"[ps]at\.{_URLSAFE}{{22}}\.\w{{24}}\.\w{{20}}",  # Harness
    rf"HRKU-{_URLSAFE}{{20,}}",  # Heroku
    rf"(?:hf|api_org)_{_ALNUM}{{30,}}",  # Hugging Face
    rf"eyJ{_URLSAFE}{{8,}}=*\.ey{_URLSAFE}{{8,}}=*(?:\.{_URLSAFE}+)*",  # JSON Web Token
    r"lsv2_(?:pt|sk)_\w{20,}",  # LangSmith
    rf"lin_(?:api|oauth)_{_ALNUM}{{20,}}",  # Linear
    rf"llx-{_ALNUM}{{40,}}",  # LlamaCloud
    rf"[st]k\.eyJ{_URLSAFE}{{20,}}\.{_URLSAFE}{{20,}}",  # Mapbox
    rf"{_HEX}{{32}}-us\d+",  # Mailchimp
    rf"key-{_HEX}{{32}}\b",  # Mailgun
    rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk",  # MaxMind
    rf"mdb_sa_sk_{_URLSAFE}{{20,}}",  # MongoDB Atlas
    rf"napi_{_ALNUM}{{50,}}",  # Neon
    rf"nf[pcoub]_{_ALNUM}{{30,}}",  # Netlify
    r"NR(?:AK|II|AA)-[\w-]{20,}",  # New Relic
    rf"(?:ntn|secret)_{_ALNUM}{{40,}}",  # Notion
    rf"npm_{_ALNUM}{{30,}}",  # npm
    r"oy2[a-z0-9]{43}",  # NuGet
    rf"nvapi-{_URLSAFE}{{40,}}",  # NVIDIA
    r"API-[A-Z0-9]{26,}",  # Octopus Deploy
    rf"sk-{_URLSAFE}{{20,}}",  # OpenAI and its likes
    rf"sha256~{_URLSAFE}{{43}}",  # OpenShift
    rf"packagist_[a-z]{{3}}_{_HEX}{{28,}}",  # Packagist
    r"pdl_live_apikey_\w{26,}",  # Paddle
    rf"pplx-{_ALNUM}{{30,}}",  # Perplexity
    r"pcsk_\w{30,}",  # Pinecone
    r"pscale_(?:tkn|pw|oauth)_[\w=.-]{20,}",  # PlanetScale
    rf"phx_{_ALNUM}{{40,}}",  # PostHog
    rf"PMAK-{_URLSAFE}{{20,}}",  # Postman
    rf"pn[ub]_{_ALNUM}{{36,}}",  # Prefect
    rf"pul-{_HEX}{{40}}",  # Pulumi
    rf"pypi-Ag{_URLSAFE}{{20,}}",  # PyPI
    rf"rdme_{_ALNUM}{{40,}}",  # ReadMe
    rf"rnd_{_ALNUM}{{28}}\b",  # Render
    rf"r8_{_ALNUM}{{30,}}",  # Replicate
    rf"re_{_ALNUM}{{8}}_{_ALNUM}{{24}}\b",  # Resend
    rf"rubygems_{_HEX}{{20,}}",  # RubyGems
    rf"rpa_{_ALNUM}{{30,}}",  # RunPod
    rf"tk-us-{_URLSAFE}{{48}}",  # Scalingo
    rf"SG\.{_URLSAFE}{{16,}}\.{_URLSAFE}+",  # SendGrid
    r"sntry[su]_[\w+/=]{20,}",  # Sentry
    rf"shippo_(?:live|test)_{_ALNUM}{{30,}}",  # Shippo
    rf"shp(?:at|ca|pa|ss)_{_ALNUM}{{20,}}",  # Shopify
    r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{12,}",  # Slack
    r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",  # Slack webhook
    rf"sq[upa]_{_HEX}{{40}}",  # SonarQube
    r"sgp_\w{40,}",  # Sourcegraph
    rf"sq0(?:atp|csp)-{_URLSAFE}{{20,}}",  # Square
    rf"[sr]k_(?:live|test|prod)_{_ALNUM}{{10,}}",  # Stripe
    r"whsec_[A-Za-z0-9+/=]{20,}",  # Stripe
    rf"(?:sbp|sb_secret)_{_URLSAFE}{{20,}}",  # Supabase
    rf"tskey-{_URLSAFE}{{20,}}",  # Tailscale
    rf"tvly-{_URLSAFE}{{20,}}",  # Tavily
    r"webhook\.office\.com/webhookb2/[\w@/-]{40,}",  # Teams webhook
    rf"(?:bot)?\d{{8,10}}:AA{_URLSAFE}{{30,}}",  # Telegram
    r"\w{14}\.atlasv1\.[\w=-]{20,}",  # Terraform
    rf"tgp_v1_{_URLSAFE}{{20,}}",  # Together AI
    r"SK[0-9a-fA-F]{32}\b",  # Twilio
    rf"hv[sbr]\.{_URLSAFE}{{24,}}",  # Vault
    rf"vc[aikpr]_{_ALNUM}{{40,}}",  # Vercel
    r"wandb_v1_\w{40,}",  # Weights & Biases
    rf"xai-{_ALNUM}{{30,}}",  # xAI
)
