import asyncio
from contextlib import asynccontextmanager

import pytest

from dibs.agents import callers
from dibs.dashboard.app import Dashboard
from dibs.workspace import Workspace
from tests.support.postgres import postgres, url

__all__ = ["postgres", "url"]


class Viewer:
    """Someone in front of the dashboard, who knows only what is on the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    def has(self, *words):
        return any(all(word in line for word in words) for line in self.lines)

    async def until(self, condition):
        for _ in range(300):
            if condition():
                return
            await asyncio.sleep(0.1)
        pytest.fail("it did not happen in time:\n" + "\n".join(self.lines))

    async def sees(self, *words):
        """All of them, on one line."""
        await self.until(lambda: self.has(*words))

    async def misses(self, *words):
        await self.until(lambda: not self.has(*words))

    async def press(self, *keys):
        """Between the keys of one call the pilot waits only until this process looks idle, as it does under load."""
        for key in keys:
            await self.pilot.press(key)
            await self.pilot.pause()

    async def opens(self, key, *words):
        """Press a key, and wait for the dialog that shows these words."""
        await self.press(key)
        await self.sees(*words)
        await self.pilot.pause()

    async def goes_to(self, pane):
        await self.pilot.pause()
        await self.pilot.click(f"#{pane}", offset=(3, 0))


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def watching(world):
    @asynccontextmanager
    async def watch(size=(80, 24), **options):
        workspace = Workspace.open(str(world.repo))
        dashboard = Dashboard(workspace, callers.of_session(workspace, "pat", None), **options)
        async with dashboard.run_test(size=size, notifications=True) as pilot:
            viewer = Viewer(pilot)
            await viewer.sees("as of")  # git has been read, and on another thread the store will be
            await viewer.until(lambda: viewer.has("Not up to date") or not viewer.has("Agents …"))
            yield viewer

    return watch
