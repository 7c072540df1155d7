"""Tokens that can be told by their shape alone, each beside an invented sample."""

from typing import NamedTuple


class Format(NamedTuple):
    issuer: str
    pattern: str  # RE2, without capturing groups
    sample: str


def _mixed(length: int) -> str:
    return ("q7Zk2Vx9Lm4Rt8Wc" * 12)[:length]


def _hex(length: int) -> str:
    return ("7c1e9a4f0b3d" * 6)[:length]


def _upper(length: int) -> str:
    return _mixed(length).upper()


_ALNUM = "[A-Za-z0-9]"
_URLSAFE = r"[\w-]"
_HEX = "[0-9a-f]"

# Where the prefix is unmistakable the length is lenient, so that a cut token is still found.
FORMATS = (
    Format("1Password", r"ops_eyJ[\w+/=-]{20,}", "ops_" + "eyJ" + _mixed(60)),
    Format(
        "1Password",
        r"A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}",
        f"A3-{_upper(6)}-{_upper(11)}" + f"-{_upper(5)}" * 3,
    ),
    Format("Adobe", r"p8e-[\w-]{32,}", "p8e-" + _mixed(32)),
    Format("age", r"AGE-SECRET-KEY-1[A-Z0-9]{20,}", "AGE-SECRET-" + "KEY-1" + _upper(58)),
    Format("Airtable", rf"pat{_ALNUM}{{14}}\.{_HEX}{{32,}}", f"pat{_mixed(14)}.{_hex(64)}"),
    Format("Alibaba Cloud", rf"LTAI{_ALNUM}{{12,}}", "LTAI" + _mixed(20)),
    Format("Anthropic", rf"sk-ant-{_URLSAFE}{{16,}}", "sk-ant-" + "api03-" + _mixed(95)),
    Format("Apify", rf"apify_api_{_ALNUM}{{30,}}", "apify_api_" + _mixed(36)),
    Format("Artifactory", rf"(?:AKCp|cmVmdGtu){_ALNUM}{{50,}}", "AKCp" + _mixed(69)),
    Format("Atlassian", r"AT(?:ATT3|CTT3|BB)[\w=-]{24,}", "ATATT3" + _mixed(180)),
    Format("AWS", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16,}", "AKIA" + _upper(16)),
    Format("AWS Bedrock", r"ABSK[A-Za-z0-9+/]{40,}=*", "ABSK" + _mixed(120)),
    Format(
        "AWS Bedrock", r"bedrock-api-key-[A-Za-z0-9+/]{28,}=*", "bedrock-api-key-" + _mixed(120)
    ),
    Format("Azure", r"[\w~.]{3}\dQ~[\w~.-]{31,}", "abc8Q" + "~" + _mixed(34)),
    Format("Bitbucket", r"BBDC-[A-Za-z0-9+/=]{32,}", "BBDC-" + _mixed(44)),
    Format("Brevo", rf"xkeysib-{_URLSAFE}{{20,}}", f"xkeysib-{_hex(64)}-{_mixed(16)}"),
    Format("Buildkite", rf"bkua_{_ALNUM}{{20,}}", "bkua_" + _hex(40)),
    Format("Cerebras", r"csk-[a-z0-9]{40,}", "csk-" + _mixed(48).lower()),
    Format("CircleCI", r"CCI(?:PAT|PRJ)_\w{20,}", f"CCIPAT_{_mixed(22)}_{_hex(40)}"),
    Format("Clojars", rf"CLOJARS_{_ALNUM}{{60}}", "CLOJARS_" + _hex(60)),
    Format("Cloudflare", rf"v1\.0-{_HEX}{{24}}-{_HEX}{{40,}}", f"v1.0-{_hex(24)}-{_hex(72)}"),
    Format("CockroachDB", r"CCDB1_\w{40,}", f"CCDB1_{_mixed(22)}_{_mixed(40)}"),
    Format("crates.io", rf"cio{_ALNUM}{{32}}\b", "cio" + _mixed(32)),
    Format("Databricks", rf"dapi{_HEX}{{32}}(?:-\d)?", "dapi" + _hex(32)),
    Format("Deno", rf"dd[po]_{_ALNUM}{{36}}", "ddp_" + _mixed(36)),
    Format("DigitalOcean", rf"do[opr]_v1_{_HEX}{{20,}}", "dop_v1_" + _hex(64)),
    Format(
        "Discord",
        rf"[MNO][A-Za-z0-9]{{23,25}}\.{_URLSAFE}{{6}}\.{_URLSAFE}{{27,}}",
        f"M{_mixed(25)}.{_mixed(6)}.{_mixed(38)}",
    ),
    Format(
        "Discord webhook",
        rf"discord(?:app)?\.com/api/webhooks/\d+/{_URLSAFE}{{20,}}",
        "discord.com/api/" + "webhooks/1234567890/" + _mixed(68),
    ),
    Format("Docker", rf"dckr_[po]at_{_URLSAFE}{{20,}}", "dckr_pat_" + _mixed(27)),
    Format("Docker Swarm", r"SWM(?:TKN|KEY)-1-[\w+/-]{40,}", "SWMTKN-1-" + _mixed(76)),
    Format("Doppler", r"dp\.(?:pt|st|sa|ct)\.[\w.-]{30,}", "dp.pt." + _mixed(43)),
    Format("Duffel", r"duffel_(?:live|test)_[\w=-]{30,}", "duffel_live_" + _mixed(43)),
    Format(
        "Dynatrace",
        rf"dt0[cs]\d\d\.{_ALNUM}{{8,}}\.{_ALNUM}{{40,}}",
        f"dt0c01.{_upper(24)}.{_upper(64)}",
    ),
    Format("EasyPost", rf"EZ[AT]K{_ALNUM}{{54}}", "EZAK" + _mixed(54)),
    Format("Elastic", r"essu_[\w=-]{40,}", "essu_" + _mixed(80)),
    Format("Facebook", rf"EAA[CM]{_ALNUM}{{100,}}", "EAAM" + _mixed(150)),
    Format("Figma", rf"figd_{_URLSAFE}{{20,}}", "figd_" + _mixed(40)),
    Format("Flutterwave", r"FLWSECK(?:_TEST)?-[\w-]{12,}", f"FLWSECK-{_hex(32)}-X"),
    Format("Fly.io", r"(?:fm1[ar]|fm2|fo1)_[\w+/=-]{40,}", "fm2_" + _mixed(120)),
    Format("Frame.io", r"fio-u-[\w=-]{40,}", "fio-u-" + _mixed(64)),
    Format("GitHub", rf"gh[pousr]_{_ALNUM}{{16,}}", "ghp_" + _mixed(36)),
    Format("GitHub", r"github_pat_\w{20,}", f"github_pat_{_mixed(22)}_{_mixed(59)}"),
    Format(
        "GitLab",
        rf"gl(?:pat|dt|rt|ptt|oas|cbt|ffct|ft|imt|agent|soat)-{_URLSAFE}{{16,}}(?:\.\w\w\.\w+)?",
        "glpat-" + _mixed(20),
    ),
    Format("GitLab runner", rf"GR1348941{_URLSAFE}{{20,}}", "GR1348941" + _mixed(20)),
    Format("Google", rf"AIza{_URLSAFE}{{30,}}", "AIza" + _mixed(35)),
    Format("Google", rf"AQ\.Ab8{_URLSAFE}{{30,}}", "AQ." + "Ab8" + _mixed(47)),
    Format("Google OAuth", rf"GOCSPX-{_URLSAFE}{{20,}}", "GOCSPX-" + _mixed(28)),
    Format("Google OAuth", rf"ya29\.(?:\w\.)?{_URLSAFE}{{20,}}", "ya29." + _mixed(100)),
    Format("Google OAuth", rf"1//0{_URLSAFE}{{30,}}", "1//0" + _mixed(100)),
    Format("Grafana", r"gl(?:sa|c)_[\w+/=]{32,}", f"glsa_{_mixed(32)}_{_hex(8)}"),
    Format("Grafana", r"eyJrIjoi[A-Za-z0-9+/]{50,}=*", "eyJr" + "Ijoi" + _mixed(80)),
    Format("Groq", rf"gsk_{_ALNUM}{{20,}}", "gsk_" + _mixed(52)),
    Format(
        "Harness",
        rf"[ps]at\.{_URLSAFE}{{22}}\.\w{{24}}\.\w{{20}}",
        f"pat.{_mixed(22)}.{_hex(24)}.{_mixed(20)}",
    ),
    Format("Heroku", rf"HRKU-{_URLSAFE}{{20,}}", "HRKU-" + _mixed(60)),
    Format("Hugging Face", rf"(?:hf|api_org)_{_ALNUM}{{30,}}", "hf_" + _mixed(34)),
    Format(
        "JSON Web Token",
        rf"eyJ{_URLSAFE}{{8,}}=*\.ey{_URLSAFE}{{8,}}=*(?:\.{_URLSAFE}+)*",
        f"eyJ{_mixed(17)}.eyJ{_mixed(40)}.{_mixed(43)}",
    ),
    Format("LangSmith", r"lsv2_(?:pt|sk)_\w{20,}", f"lsv2_pt_{_hex(32)}_{_hex(10)}"),
    Format("Linear", rf"lin_(?:api|oauth)_{_ALNUM}{{20,}}", "lin_api_" + _mixed(40)),
    Format("LlamaCloud", rf"llx-{_ALNUM}{{40,}}", "llx-" + _mixed(48)),
    Format(
        "Mapbox",
        rf"[st]k\.eyJ{_URLSAFE}{{20,}}\.{_URLSAFE}{{20,}}",
        f"sk.eyJ{_mixed(60)}.{_mixed(22)}",
    ),
    Format("Mailchimp", rf"{_HEX}{{32}}-us\d+", _hex(32) + "-us14"),
    Format("Mailgun", rf"key-{_HEX}{{32}}\b", "key-" + _hex(32)),
    Format("MaxMind", rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk", f"{_mixed(6)}_{_mixed(29)}_mmk"),
    Format("MongoDB Atlas", rf"mdb_sa_sk_{_URLSAFE}{{20,}}", "mdb_sa_sk_" + _mixed(40)),
    Format("Neon", rf"napi_{_ALNUM}{{50,}}", "napi_" + _mixed(64)),
    Format("Netlify", rf"nf[pcoub]_{_ALNUM}{{30,}}", "nfp_" + _mixed(36)),
    Format("New Relic", r"NR(?:AK|II|AA)-[\w-]{20,}", "NRAK-" + _upper(27)),
    Format("Notion", rf"(?:ntn|secret)_{_ALNUM}{{40,}}", "ntn_" + _mixed(46)),
    Format("npm", rf"npm_{_ALNUM}{{30,}}", "npm_" + _mixed(36)),
    Format("NuGet", r"oy2[a-z0-9]{43}", "oy2" + _mixed(43).lower()),
    Format("NVIDIA", rf"nvapi-{_URLSAFE}{{40,}}", "nvapi-" + _mixed(64)),
    Format("Octopus Deploy", r"API-[A-Z0-9]{26,}", "API-" + _upper(26)),
    Format("OpenAI and its likes", rf"sk-{_URLSAFE}{{20,}}", "sk-proj-" + _mixed(120)),
    Format("OpenShift", rf"sha256~{_URLSAFE}{{43}}", "sha256~" + _mixed(43)),
    Format("Packagist", rf"packagist_[a-z]{{3}}_{_HEX}{{28,}}", "packagist_ort_" + _hex(68)),
    Format("Paddle", r"pdl_live_apikey_\w{26,}", "pdl_live_" + "apikey_" + _mixed(53)),
    Format("Perplexity", rf"pplx-{_ALNUM}{{30,}}", "pplx-" + _mixed(48)),
    Format("Pinecone", r"pcsk_\w{30,}", f"pcsk_{_mixed(6)}_{_mixed(63)}"),
    Format("PlanetScale", r"pscale_(?:tkn|pw|oauth)_[\w=.-]{20,}", "pscale_pw_" + _mixed(43)),
    Format("PostHog", rf"phx_{_ALNUM}{{40,}}", "phx_" + _mixed(47)),
    Format("Postman", rf"PMAK-{_URLSAFE}{{20,}}", f"PMAK-{_hex(24)}-{_hex(34)}"),
    Format("Prefect", rf"pn[ub]_{_ALNUM}{{36,}}", "pnu_" + _mixed(36)),
    Format("Pulumi", rf"pul-{_HEX}{{40}}", "pul-" + _hex(40)),
    Format("PyPI", rf"pypi-Ag{_URLSAFE}{{20,}}", "pypi-" + "AgEIcHlwaS5vcmc" + _mixed(70)),
    Format("ReadMe", rf"rdme_{_ALNUM}{{40,}}", "rdme_" + _mixed(70)),
    Format("Render", rf"rnd_{_ALNUM}{{28}}\b", "rnd_" + _mixed(28)),
    Format("Replicate", rf"r8_{_ALNUM}{{30,}}", "r8_" + _mixed(37)),
    Format("Resend", rf"re_{_ALNUM}{{8}}_{_ALNUM}{{24}}\b", f"re_{_mixed(8)}_{_mixed(24)}"),
    Format("RubyGems", rf"rubygems_{_HEX}{{20,}}", "rubygems_" + _hex(48)),
    Format("RunPod", rf"rpa_{_ALNUM}{{30,}}", "rpa_" + _upper(46)),
    Format("Scalingo", rf"tk-us-{_URLSAFE}{{48}}", "tk-us-" + _mixed(48)),
    Format("SendGrid", rf"SG\.{_URLSAFE}{{16,}}\.{_URLSAFE}+", f"SG.{_mixed(22)}.{_mixed(43)}"),
    Format("Sentry", r"sntry[su]_[\w+/=]{20,}", "sntryu_" + _hex(64)),
    Format("Shippo", rf"shippo_(?:live|test)_{_ALNUM}{{30,}}", "shippo_live_" + _hex(40)),
    Format("Shopify", rf"shp(?:at|ca|pa|ss)_{_ALNUM}{{20,}}", "shpat_" + _hex(32)),
    Format("Slack", r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{12,}", "xoxb-" + "1234-5678-" + _mixed(24)),
    Format(
        "Slack webhook",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,}",
        "hooks.slack.com/" + f"services/T{_upper(8)}/B{_upper(8)}/{_mixed(24)}",
    ),
    Format("SonarQube", rf"sq[upa]_{_HEX}{{40}}", "squ_" + _hex(40)),
    Format("Sourcegraph", r"sgp_\w{40,}", f"sgp_{_hex(16)}_{_hex(40)}"),
    Format("Square", rf"sq0(?:atp|csp)-{_URLSAFE}{{20,}}", "sq0atp-" + _mixed(22)),
    Format("Stripe", rf"[sr]k_(?:live|test|prod)_{_ALNUM}{{10,}}", "sk_live_" + _mixed(24)),
    Format("Stripe", r"whsec_[A-Za-z0-9+/=]{20,}", "whsec_" + _mixed(32)),
    Format("Supabase", rf"(?:sbp|sb_secret)_{_URLSAFE}{{20,}}", "sbp_" + _hex(40)),
    Format("Tailscale", rf"tskey-{_URLSAFE}{{20,}}", f"tskey-auth-{_mixed(12)}-{_mixed(32)}"),
    Format("Tavily", rf"tvly-{_URLSAFE}{{20,}}", "tvly-" + _mixed(32)),
    Format(
        "Teams webhook",
        r"webhook\.office\.com/webhookb2/[\w@/-]{40,}",
        "webhook.office.com/" + f"webhookb2/{_hex(32)}@{_hex(32)}/IncomingWebhook/{_hex(32)}",
    ),
    Format(
        "Telegram", rf"(?:bot)?\d{{8,10}}:AA{_URLSAFE}{{30,}}", "123456789:" + "AA" + _mixed(33)
    ),
    Format("Terraform", r"\w{14}\.atlasv1\.[\w=-]{20,}", f"{_mixed(14)}.atlasv1.{_mixed(67)}"),
    Format("Together AI", rf"tgp_v1_{_URLSAFE}{{20,}}", "tgp_v1_" + _mixed(43)),
    Format("Twilio", r"SK[0-9a-fA-F]{32}\b", "SK" + _hex(32)),
    Format("Vault", rf"hv[sbr]\.{_URLSAFE}{{24,}}", "hvs." + _mixed(90)),
    Format("Vercel", rf"vc[aikpr]_{_ALNUM}{{40,}}", "vcp_" + _mixed(56)),
    Format("Weights & Biases", r"wandb_v1_\w{40,}", "wandb_v1_" + _mixed(77)),
    Format("xAI", rf"xai-{_ALNUM}{{30,}}", "xai-" + _mixed(80)),
)
