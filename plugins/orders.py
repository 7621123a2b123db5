"""A model drop-in: copy it to start a plugin of your own. It looks orders up in `orders.json`, beside this file."""

import json
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ValidationError
from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, hints

ORDERS_FILE = Path(__file__).with_name("orders.json")


class Order(BaseModel):
    status: str
    items: str
    note: str | None = None


class OrdersFile(BaseModel):
    version: Literal[1, "1"]
    orders: dict[str, Order]


def read_orders() -> dict[str, Order]:
    """Read at each call, so an edit shows at once. The user sees a `ToolError`'s message as it is."""
    try:
        found = OrdersFile.model_validate(json.loads(ORDERS_FILE.read_bytes()))
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"])) or "the top level"
        raise ToolError(f"{ORDERS_FILE} has a mistake at {place}: {mistake['msg']}.") from error
    except (OSError, ValueError) as error:
        raise ToolError(f"Cannot read {ORDERS_FILE}: {error}") from error
    return {order_id.strip(): order for order_id, order in found.orders.items()}


class Orders:
    @kernel_function(description="Look up an order's status and items by its order id.")
    @hints(
        read_only=True,  # so it runs without asking first
        capabilities=["orders", "order status", "tracking"],
        examples=[
            {"text": "what is the status of order 48213", "arguments": {"order_id": "48213"}},
            {"text": "where is my order 7731", "arguments": {"order_id": "7731"}},
            {"text": "track order 90215", "arguments": {"order_id": "90215"}},
            {"text": "look up order number 5520", "arguments": {"order_id": "5520"}},
            {"text": "has order 66104 shipped yet", "arguments": {"order_id": "66104"}},
            {"text": "check on order #30982", "arguments": {"order_id": "30982"}},
            {"text": "order 11873 status", "arguments": {"order_id": "11873"}},
            {"text": "when will order 2298 arrive", "arguments": {"order_id": "2298"}},
            {"text": "show me the details for order 84410", "arguments": {"order_id": "84410"}},
            {"text": "was order 50377 delivered", "arguments": {"order_id": "50377"}},
            {"text": "any update on my order 61542", "arguments": {"order_id": "61542"}},
            {"text": "what's in order 9046", "arguments": {"order_id": "9046"}},
            {"text": "find the order with id A-1027", "arguments": {"order_id": "A-1027"}},
            {"text": "get order 73355", "arguments": {"order_id": "73355"}},
            {"text": "where's my package, the order number is 40866", "arguments": {"order_id": "40866"}},
            {"text": "tell me what happened to order 18120", "arguments": {"order_id": "18120"}},
            {"text": "order #55019", "arguments": {"order_id": "55019"}},
            {"text": "is order 004417 on the way", "arguments": {"order_id": "004417"}},
            {"text": "did order 27730 go out yet", "arguments": {"order_id": "27730"}},
            # With no id in the request, the host asks for one.
            {"text": "track my order", "arguments": {}},
            {"text": "where is my order", "arguments": {}},
            {"text": "check the status of an order", "arguments": {}},
            {"text": "has my package shipped", "arguments": {}},
        ],
        counterexamples=[
            "cancel order 48213",
            "I want a refund for order 7731",
            "order a pizza",
            "order 200 envelopes",
            "send back order 66104",
            "ship order 30982 today",
            "mark order 11873 as delivered",
            "reorder 5520",
            "change the address on order 90215",
            "how many orders came in this week",
        ],
    )
    def get_order(self, order_id: Annotated[str, "The order id."]) -> str:
        order_id = order_id.strip().removeprefix("#")
        order = read_orders().get(order_id)
        if order is None:
            raise ToolError(f"Order {order_id} does not exist.")
        return f"Order {order_id} ({order.items}): {order.status}. {order.note or ''}".strip()
