"""Refusals that have an HTTP status of their own."""

from steelyard.core.errors import OutputError, SteelyardError
from steelyard.core.messages import Phrase

TOO_LARGE = Phrase("This is more than the server takes.", "内容超过了服务的上限。")


class RefusalError(SteelyardError):
    def __init__(self, status: int, message: Phrase, hint: Phrase | None = None) -> None:
        super().__init__(message, hint)
        self.status = status


def no_room(error: OSError) -> OutputError:
    cause = error.strerror
    return OutputError(Phrase(f"Cannot store the file: {cause}.", f"无法保存文件：{cause}。"))


def queue_full() -> RefusalError:
    problem = Phrase("The server has too much waiting.", "排队的任务太多。")
    return RefusalError(503, problem, Phrase("Try again in a minute.", "请稍后再试。"))
