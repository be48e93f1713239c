from dibs.names import fingerprint


def test_fingerprints_are_those_that_earlier_releases_stored():
    assert fingerprint("session/ü") == "e92e8a0a9eeeb5a2"
