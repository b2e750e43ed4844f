"""A claim as its holder sees it."""

from dataclasses import dataclass
from typing import Any

from toolgrade.service.claims.namespaces import Authority, Domain, GitHubAccount, authority_of
from toolgrade.service.claims.proofs import REPOSITORY_FILE, WELL_KNOWN_PATH, proof_line
from toolgrade.store import Store
from toolgrade.store.claims import Claim, Method
from toolgrade.store.outbox import Channel, Message, Outbox, Recipient
from toolgrade.store.records import ServerSummary


@dataclass(frozen=True)
class ClaimView:
    claim: Claim
    server: ServerSummary | None  # None once it is removed.
    recipients: dict[Channel, Recipient]
    messages: list[Message]

    @classmethod
    def of(cls, store: Store, claim: Claim) -> "ClaimView":
        return cls(
            claim,
            store.servers.summary(claim.server),
            Outbox(store).recipients(claim.id),
            Outbox(store).recent(claim.id),
        )

    @property
    def authority(self) -> Authority | None:
        return authority_of(self.claim.server)

    @property
    def line(self) -> str:
        return proof_line(self.claim.token)

    @property
    def places(self) -> dict[Method, str]:
        match self.authority:
            case Domain(host):
                return {Method.DNS: host, Method.WELL_KNOWN: f"https://{host}{WELL_KNOWN_PATH}"}
            case GitHubAccount(login):
                return {Method.REPOSITORY: f"{login}/{self.claim.repository or '*'}/{REPOSITORY_FILE}"}
        return {}

    def to_dict(self) -> dict[str, Any]:
        claim = self.claim
        return {
            "id": claim.id,
            "server": claim.server,
            "status": claim.status.value,
            "token": self.line,
            "proofs": [{"method": method.value, "place": place} for method, place in self.places.items()],
            "method": claim.method,
            "createdAt": claim.created_at,
            "verifiedAt": claim.verified_at,
            "note": claim.note or None,
            "alerts": [
                {"channel": each.channel.value, "address": each.address, "confirmed": each.confirmed}
                for each in self.recipients.values()
            ],
        }
