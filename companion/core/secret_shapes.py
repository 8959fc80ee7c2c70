"""Secrets that give themselves away by their shape, as RE2 patterns. A group, where there is one, is the secret."""

_WORD = "[A-Za-z0-9_-]"
_ALNUM = "[A-Za-z0-9]"
# A word boundary, or the end of an escape such as the `\n` of JSON or the `%3D` of a URL.
_START = r"(?:\b|\\[nrt]|%[0-9A-F]{2})"

VENDOR_TOKENS = {
    "OpenAI, Anthropic, DeepSeek, Moonshot, DashScope, SiliconFlow, OpenRouter": rf"sk-{_WORD}{{20,}}",
    "Zhipu, Z.ai": rf"[0-9a-f]{{32}}\.{_ALNUM}{{16}}\b",
    "Aliyun": rf"LTAI{_ALNUM}{{12,}}",
    "Tencent Cloud": rf"AKID{_ALNUM}{{28,}}",
    "Volcengine": rf"AK(?:LT|TP){_WORD}{{20,}}",
    "Baidu": rf"bce-v3/ALTAK-{_ALNUM}+/[0-9a-f]{{20,}}",
    "ModelScope": r"ms-[0-9a-f]{8}-[0-9a-f-]{27}",
    "AWS": rf"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}}\b|ABSK{_ALNUM}{{8}}[A-Za-z0-9+/=]{{60,}}",
    "Google": rf"AIza{_WORD}{{30,}}|GOCSPX-{_WORD}{{20,}}|ya29\.[A-Za-z0-9_.-]{{30,}}",
    "GitHub": rf"gh[pousr]_{_ALNUM}{{20,}}|github_pat_\w{{22,}}",
    "GitLab": rf"gl(?:pat|ptt|dt|rt|cbt|oas)-{_WORD}{{20,}}",
    "Slack": rf"(?:xox[abeprs]|xapp)-{_WORD}{{10,}}",
    "Stripe": rf"[sr]k_(?:live|test)_{_ALNUM}{{16,}}|whsec_{_ALNUM}{{24,}}",
    "Hugging Face, Groq, Replicate, npm": rf"(?:hf|gsk|r8|npm)_{_ALNUM}{{30,}}",
    "xAI, Perplexity, NVIDIA, Cerebras, Tavily": rf"(?:xai|pplx|nvapi|csk|tvly)-{_WORD}{{30,}}",
    "PyPI, RubyGems, Docker": rf"pypi-Ag{_WORD}{{40,}}|rubygems_[0-9a-f]{{48}}|dckr_pat_{_WORD}{{20,}}",
    "SendGrid": rf"SG\.{_WORD}{{16,}}\.{_WORD}{{30,}}",
    "Shopify, DigitalOcean, Supabase, Databricks": r"(?:shp(?:at|ca|pa|ss)_|do[opr]_v1_|sbp_|dapi)[0-9a-f]{32,}",
    "Linear, Notion, Grafana, Sentry, LangSmith": r"(?:lin_api|ntn|glsa|sntry[su]|lsv2_(?:pt|sk))_[\w+/=]{32,}",
    "Atlassian, Vault, age": r"(?:ATATT3|hv[sb]\.|AGE-SECRET-KEY-1)[\w=-]{40,}",
    "Telegram": rf"(?:bot)?\d{{8,10}}:AA{_WORD}{{33}}",
    "JSON Web Token": rf"eyJ{_WORD}{{8,}}\.eyJ{_WORD}{{4,}}\.{_WORD}*",
}
TOKEN = _START + "(" + "|".join(VENDOR_TOKENS.values()) + ")"

WEBHOOK = (
    r"(?:hooks\.slack\.com/(?:services|workflows)/|discord(?:app)?\.com/api/webhooks/"
    r"|open\.(?:feishu\.cn|larksuite\.com)/open-apis/bot/v2/hook/)([\w/-]{20,})"
)

# The last `@` ends the password, since people leave that character unescaped.
URL_PASSWORD = r"""://[^\s:/@"'<>]*:([^\s/"'<>]+)@[\w\[${-]"""

_HEADER_VALUE = r"""\\?["']?\]?[ \t]*[:=,][ \t]*\\?["'`]?"""
AUTHORIZATION = (
    rf"(?i:authorization{_HEADER_VALUE}(?:bearer|basic|token|bot|apikey|negotiate|ntlm) +)([\w.~+/=:|-]{{4,}})"
)
OPAQUE_AUTHORIZATION = rf"(?i:authorization{_HEADER_VALUE}|\bbearer +)([\w.~+/=:|-]{{16,}})"
SIGNED_AUTHORIZATION = r"""(?i:authorization: *(?:digest|oauth|[\w-]*hmac[\w-]*) +)([^\r\n']{16,})"""
COOKIE = r"""(?i:\bcookie)\\?["']?: *\\?["']?([\w.-]+=[^\r\n"'\\]{12,})"""
CURL_USER = r"""\bcurl\b[^\n]*? (?:-u|--user)[ =]?["']?[^\s:"']*:([^\s"']{3,})"""
ATTACHED_PASSWORD = (
    r"""\b(?:(?:mysql\w*|mariadb) (?:[^\n|;&]*? )?-p|sshpass -p ?|redis-cli (?:[^\n|;&]*? )?-a )["']?([^\s"']{3,})"""
)

KEY_BEGIN = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
KEY_END = r"-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
WHOLE_KEY = rf"{KEY_BEGIN}(?:\s|\\+[nr])*[A-Za-z0-9+/][A-Za-z0-9+/=\s\\]{{7,}}{KEY_END}"
KEY_PART = rf"({KEY_BEGIN})|({KEY_END})|[A-Za-z0-9+/=]{{32,}}"
