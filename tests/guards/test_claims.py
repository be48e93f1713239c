from dibs.claims.lease import Conflict, Lease
from dibs.guards.claims import check_claims
from tests.guards.people import BOB

CLAIM = Lease("1", patterns=("src/**",), reason="rework login", expires_at=600).given_to(BOB)
CONFLICTS = [Conflict("src/a.py", CLAIM), Conflict("src/b.py", CLAIM)]


def test_a_refusal_says_who_holds_the_path_why_and_for_how_long():
    objection = check_claims(CONFLICTS, (), now=0)
    assert 'src/a.py is claimed by bob ("rework login"), expires in 10m' in objection.text
    assert "`dibs note --to bob MESSAGE`" in objection.text


def test_repeating_the_write_does_not_get_past_a_claim():
    objection = check_claims(CONFLICTS, (), now=0)
    assert not objection.is_settled(objection.topics)


def test_an_unmerged_path_may_be_resolved_whoever_has_claimed_it():
    assert check_claims(CONFLICTS, {"src/a.py"}, now=0).paths == ["src/b.py"]
    assert check_claims(CONFLICTS, {"src/a.py", "src/b.py"}, now=0) is None
