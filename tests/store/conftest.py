from tests.support.postgres import link, postgres, url

__all__ = ["link", "postgres", "url"]
