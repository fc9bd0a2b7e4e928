"""conda-forge's Firefox, driven by Selenium, and what a person does in it."""

import os
from contextlib import contextmanager, suppress
from unittest.mock import patch

from selenium.common.exceptions import JavascriptException
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService
from selenium.webdriver.common.by import By

from tests.support import PROJECT, eventually

INSTALLED = PROJECT / "build" / "firefox" / "bin"
#: Firefox asks nobody for anything by itself. Should it try, it can look up no host name.
QUIET = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "app.update.auto": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.region.update.enabled": False,
    "browser.safebrowsing.blockedURIs.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "browser.search.update": False,
    "browser.topsites.contile.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.blocklist.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "telemetry.fog.test.localhost_port": -1,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.server": "",
    "toolkit.telemetry.unified": False,
}
#: By default the size of the back-forward cache depends on the machine's memory.
BACK_FORWARD_CACHE = {"browser.sessionhistory.max_total_viewers": 8}


@contextmanager
def firefox(home):
    """Yield a running Firefox, which keeps its profile in `home`."""
    program, driver = INSTALLED / "FirefoxApp" / "firefox", INSTALLED / "geckodriver"
    assert program.exists() and driver.exists(), "Run `make build/firefox`, which installs it."
    options = FirefoxOptions()
    options.binary_location = str(program)
    for argument in ("--headless", "--width=1000", "--height=1000"):
        options.add_argument(argument)
    for name, value in (QUIET | BACK_FORWARD_CACHE).items():
        options.set_preference(name, value)
    environment = {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",  # Or else `services.settings.server` is ignored.
    }
    service = FirefoxService(str(driver), log_output=str(home / "log"), env=environment)
    with patch.dict(os.environ, SE_OFFLINE="true", SE_AVOID_STATS="true", no_proxy="*"):
        browser = Firefox(options, service)
    with browser:
        yield browser


class Tab:
    """A new tab of a Firefox. Selenium waits for nothing that a script does, so this does."""

    def __init__(self, browser):
        self._browser = browser
        browser.switch_to.new_window("tab")
        self._handle = browser.current_window_handle

    @property
    def driver(self):
        """The browser, with this tab in front."""
        if self._browser.current_window_handle != self._handle:
            self._browser.switch_to.window(self._handle)
        return self._browser

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def read(self, selector, attribute="textContent"):
        """Return a property of each match, hidden ones too."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.run(script, selector, attribute)

    def shows(self, selector, *values, attribute="textContent"):
        found = None

        def agrees():
            nonlocal found
            with suppress(JavascriptException):  # The tab is between two pages.
                found = self.read(selector, attribute)
            return found == list(values)

        with suppress(AssertionError):
            eventually(agrees, 30)
        assert found == list(values), f"{selector} has {found}, not {list(values)}"

    def find(self, xpath):
        """Return the first match, once there is one to see."""

        def visible():
            return [e for e in self.driver.find_elements(By.XPATH, xpath) if e.is_displayed()]

        return eventually(visible, 30)[0]

    def press(self, name, within=""):
        self.find(f"{within}//button[normalize-space()='{name}']").click()

    def follow(self, screen):
        self.find(f"//nav//a[normalize-space()='{screen}']").click()
        self.shows("nav [aria-current=page]", screen)
