"""Who a request is from, for quotas."""

from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address


def client_key(peer: str, forwarded_for: Iterable[str], proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest address that is not a trusted proxy's. What lies beyond it, the client wrote itself."""
    address = _parse(peer)
    if address is None:
        return "unknown"
    for hop in reversed(",".join(forwarded_for).split(",")):
        if not any(address in network for network in proxies):
            break
        if (earlier := _parse(hop)) is None:
            break
        address = earlier
    if isinstance(address, IPv6Address):  # One subscriber has a whole /64.
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address)


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    host = text.strip()
    if host.startswith("["):
        host = host[1:].partition("]")[0]
    elif host.count(":") == 1:  # Some proxies add the port.
        host = host.partition(":")[0]
    try:
        address = ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
