"""Judgments that more than one checklist makes."""

from collections.abc import Callable

from crawler.probe.record import AuthType, Era, Issuer, Metadata, SignIn
from toolgrade.check import patterns
from toolgrade.check.checklist import Judge, hidden, of_sign_in, of_tools
from toolgrade.check.evidence import HIDDEN_CONTENT, Evidence, Surface
from toolgrade.check.verdict import Verdict, failed, listed, passed, quoted, unknown, warned

CIMD = "client_id_metadata_document_supported"
TOKEN_METHODS = "token_endpoint_auth_methods_supported"
PKCE_METHODS = "code_challenge_methods_supported"


def transport(evidence: Evidence) -> Verdict:
    if evidence.probe.protocol is None:
        return hidden(evidence, "The transport")
    if evidence.probe.protocol.era is Era.LEGACY_SSE:
        return failed("The server speaks only the deprecated HTTP+SSE transport. Serve Streamable HTTP.")
    return passed("The server speaks Streamable HTTP.")


@of_tools
def steering(surface: Surface) -> Verdict:
    found = patterns.steering(surface.texts)
    found += [hit.described for hit in surface.hits(HIDDEN_CONTENT)]
    if found:
        return warned(f"This text may steer the model or hide something. Read it again: {listed(found)}.")
    return passed("No steering phrase, hidden tag, invisible character or encoded text was found.")


def oauth(otherwise: Callable[[str], Verdict], advice: str) -> Judge:
    def judge(sign_in: SignIn, _url: str) -> Verdict:
        if sign_in.type is AuthType.OAUTH2:
            return passed("The server uses OAuth.")
        if sign_in.resource.unseen:
            return unknown(sign_in.resource.problem)
        return otherwise(f"The server wants credentials but publishes no OAuth metadata. {advice}")

    return of_sign_in(judge)


def first_issuer(sign_in: SignIn) -> Issuer:
    nobody = Metadata(
        problem=sign_in.resource.problem or "The resource metadata names no authorization server.",
        unseen=sign_in.resource.unseen,
    )
    return sign_in.issuers[0] if sign_in.issuers else Issuer("", nobody)


def best_issuer(sign_in: SignIn) -> Issuer:
    """The one that a client would settle on if it tried each in turn."""

    def usable(issuer: Issuer) -> tuple[bool, ...]:
        metadata = issuer.metadata
        endpoints = bool(metadata.text("authorization_endpoint") and metadata.text("token_endpoint"))
        return issuer.identical and endpoints, metadata.document is not None, metadata.unseen

    return max(sign_in.issuers, key=usable, default=first_issuer(sign_in))


def of_issuer(choose: Callable[[SignIn], Issuer], judge: Callable[[Metadata], Verdict]) -> Judge:
    """Ask `judge` only about authorization server metadata that was read."""

    def gated(sign_in: SignIn, _url: str) -> Verdict:
        metadata = choose(sign_in).metadata
        if metadata.document is None:
            return unknown("This is in the authorization server metadata, which could not be read.")
        return judge(metadata)

    return of_sign_in(gated)


def pkce(metadata: Metadata) -> Verdict:
    if "S256" in metadata.texts(PKCE_METHODS):
        return passed(f"{PKCE_METHODS} lists S256.")
    value = metadata.value(PKCE_METHODS)
    seen = "absent" if value is None else quoted(value)
    return failed(f'{PKCE_METHODS} is {seen}. Support PKCE and list "S256" there.')


def has_cimd(metadata: Metadata) -> bool:
    return metadata.value(CIMD) is True


def has_dcr(metadata: Metadata) -> bool:
    return metadata.text("registration_endpoint") is not None
