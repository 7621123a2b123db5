"""What the Python clients share. They find the server in OPENAI_BASE_URL and OPENAI_API_KEY, as in any app."""

import asyncio

INSTRUCTIONS = "You are the assistant of a shop."


def track_order(number: int, note: str | None = None) -> str:
    """Track an order."""
    return f"parcel {number}"


def run(clients):
    """Each client runs whole tool loops until the call in one was ours, and then asks the model `kernel-host`.

    The provider's last words are the call's id and the tool's result.
    """

    async def drive(name, client, stream):
        for number in range(1000, 1400):
            said = await client(f"{name} {stream}", f"track order {number}", stream)
            assert said.endswith(f"parcel {number}"), (name, stream, said)
            if said.startswith("kh0"):
                break
        assert said.startswith("kh0"), (name, stream, "was never answered locally")
        said = await client("kernel-host", "what is 15% of 80", stream)
        assert "12" in said, (name, stream, said)
        print(name, "streamed" if stream else "whole")

    async def main():
        for name, client in clients.items():
            for stream in (False, True):
                await drive(name, client, stream)

    asyncio.run(main())
