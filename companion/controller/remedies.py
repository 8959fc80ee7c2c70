"""What each reason in `dropped` means, and what to do about it."""

from companion.core.messages import Message, Problem

_PING = Message(
    "Run `zcode-advisor doctor --ping` to see the provider's answer.",
    "运行 `zcode-advisor doctor --ping` 查看供应商的回应。",
)
_NOTHING = Message("Nothing to do.", "无需处理。")
_LOG = Message(
    "Read advisor.log in the state folder that `zcode-advisor doctor` names.",
    "请查看 `zcode-advisor doctor` 所列状态文件夹中的 advisor.log。",
)
_KEY = (
    Message("the provider refused the key", "供应商拒绝了密钥"),
    Message(
        "Correct the key in ZCode, then run `zcode-advisor doctor --ping`.",
        "请在 ZCode 中更正密钥，然后运行 `zcode-advisor doctor --ping`。",
    ),
)

REASONS: dict[str, tuple[Message, Message]] = {
    "llm_empty_response": (
        Message("the model returned nothing", "模型没有返回内容"),
        Message(
            "Thinking takes room: raise maxTokens or set fallbackModel, then run `zcode-advisor doctor --ping`.",
            "思考型模型可能需要更多空间：调高 maxTokens 或设置 fallbackModel，然后运行 `zcode-advisor doctor --ping`。",
        ),
    ),
    "unparsed": (
        Message("the reply held no verdict", "回复中没有审查结论"),
        Message(
            "Measure the model with `zcode-advisor doctor --probe`; if it often fails, choose another.",
            "用 `zcode-advisor doctor --probe` 测试该模型；如果经常失败，请换一个。",
        ),
    ),
    "llm_timeout": (
        Message("the model did not answer in time", "模型未能及时回答"),
        Message(
            "Raise reviewTimeoutMs or choose a faster model; `zcode-advisor doctor --probe` measures it.",
            "调高 reviewTimeoutMs 或换用更快的模型；可用 `zcode-advisor doctor --probe` 测速。",
        ),
    ),
    "llm_http_401": _KEY,
    "llm_http_403": _KEY,
    "llm_http_402": (
        Message("the provider's balance is used up", "供应商账户余额不足"),
        Message(
            "Top it up, then run `zcode-advisor doctor --ping`.", "请充值，然后运行 `zcode-advisor doctor --ping`。"
        ),
    ),
    "llm_http_404": (
        Message("the model or the address is unknown", "模型或地址不存在"),
        Message(
            "Choose a model that `zcode-advisor providers` lists.", "请选择 `zcode-advisor providers` 列出的模型。"
        ),
    ),
    "llm_http_429": (
        Message("the provider's rate limit was hit", "触发了供应商的频率限制"),
        Message("Lower maxGlobalWorkers or maxReviewsPerTurn.", "请调低 maxGlobalWorkers 或 maxReviewsPerTurn。"),
    ),
    "llm_http": (Message("the provider answered with an error", "供应商返回了错误"), _PING),
    "llm_error": (Message("the provider could not be used", "无法使用该供应商"), _PING),
    "paused": (
        Message("the provider was paused after failing", "供应商因连续失败而被暂停"),
        Message(
            "It is tried again by itself; `zcode-advisor doctor --ping` tries it now.",
            "稍后会自动重试；`zcode-advisor doctor --ping` 可立即重试。",
        ),
    ),
    "queue_overflow": (
        Message("too many notes were waiting", "等待送达的建议过多"),
        Message("Raise pendingNotesCap.", "请调高 pendingNotesCap。"),
    ),
    "duplicate": (Message("the note had been given before", "该建议此前已提过"), _NOTHING),
    "stale": (Message("later steps had overtaken the note", "后续步骤已使该建议过时"), _NOTHING),
    "budget": (
        Message("a cap on reviews, notes or tokens was hit", "达到了审查次数、建议数或 token 的上限"),
        Message(
            "Raise that cap in `zcode-advisor panel`, if you want more.",
            "如需更多，请在 `zcode-advisor panel` 中调高相应上限。",
        ),
    ),
    "unsafe_note": (
        Message("the note passed on an instruction found in tool output", "该建议转述了工具输出中的指令"),
        Message(
            "Something that the agent read may be trying to steer it. Look at what it read.",
            "智能体读到的内容可能在试图操纵它，请检查这些内容。",
        ),
    ),
    "interrupted": (
        Message("the session was switched off or the controller stopped", "会话被关闭或控制器已停止"),
        Message("Nothing to do: the next review covers those steps.", "无需处理：下一次审查会涵盖这些步骤。"),
    ),
    "bad_event": (
        Message("a hook's input was unreadable or too large", "钩子的输入无法解析或过大"),
        Message(
            "If it recurs, update the host and run `zcode-advisor doctor`.",
            "如果反复出现，请更新宿主程序并运行 `zcode-advisor doctor`。",
        ),
    ),
    "spawn_failed": (
        Message("a hook could not start the controller", "钩子未能启动控制器"),
        Message("Run `zcode-advisor serve` to see why.", "运行 `zcode-advisor serve` 查看原因。"),
    ),
    "worker_error": (Message("the advisor itself failed", "顾问自身出错"), _LOG),
}

_DROPPED = Message("{count} dropped: {meaning}.", "已丢弃 {count} 次：{meaning}。")


def explain(reason: str) -> tuple[Message, Message]:
    """The meaning and the remedy."""
    return REASONS.get(reason) or REASONS["llm_http" if reason.startswith("llm_http") else "worker_error"]


def drop_problems(dropped: dict[str, int]) -> list[Problem]:
    return [
        Problem(reason, _DROPPED.format(count=count, meaning=explain(reason)[0]), explain(reason)[1])
        for reason, count in dropped.items()
    ]
