"""How one conversation gets a yes or no for a call: from an approver, from `yes`, or from the next message."""

import inspect
from time import perf_counter

from kernel_host.schema import canonical
from kernel_host.tools.records import Approval, ApprovalRequest, Approver
from kernel_host.tools.running import RUNNING


class Approvals:
    def __init__(self, approver: Approver | None, *, yes: bool, postpone: bool) -> None:
        self.yes = yes
        self.can_ask = approver is not None or postpone
        self._approver = approver
        self._postpone = postpone
        self.begin_turn()

    def begin_turn(self) -> None:
        self.seconds = 0.0
        """How long the user took to answer in this turn."""
        self.postponed: ApprovalRequest | None = None
        """The call that was held back in this turn, to be answered by the next."""
        self._answer: tuple[ApprovalRequest, bool] | None = None

    def answer(self, request: ApprovalRequest, approved: bool) -> None:
        """Give the answer to a postponed call, which is about to be made again. A yes holds for that call, once."""
        self._answer = request, approved

    async def __call__(self, request: ApprovalRequest) -> bool | Approval:
        if self._answer:
            (asked, approved), self._answer = self._answer, None
            if not approved or _spelled(asked) == _spelled(request):
                return approved
        if self.yes:
            return True
        # A call that a plugin makes within its own call cannot wait: going on would run that plugin a second time.
        if self._postpone and RUNNING.get(None) is None:
            self.postponed = request
            return False
        if self._approver is None:
            return False
        started = perf_counter()
        answer = self._approver(request)
        if inspect.isawaitable(answer):
            answer = await answer
        self.seconds += perf_counter() - started
        return answer


def _spelled(request: ApprovalRequest) -> str:
    return canonical([request.tool, request.arguments])
