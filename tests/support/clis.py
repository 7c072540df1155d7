"""The real host CLIs, run headless against the mock model. An instance is one session."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from uuid import uuid4

from support.mock_model import Step
from support.user import BIN, wait_for

TURN_SECONDS = 400
WINDOW = 200_000


class Cli:
    name = program = shell_tool = ""

    def __init__(self, user, model):
        assert shutil.which(self.program), "run .ci/install-hosts; put .tools/hosts/bin on PATH"
        self.user, self.model = user, model
        self.session, self.is_new = str(uuid4()), True
        # As their proxy, the mock refuses whatever a host would fetch from outside.
        self.env = {"HTTPS_PROXY": model.url, "NO_PROXY": "127.0.0.1", "DO_NOT_TRACK": "1"}
        (user.folder / "tmp").mkdir(exist_ok=True)
        self.env |= {"PWD": str(user.cwd), "TMPDIR": str(user.folder / "tmp")}
        self.configure()

    def configure(self):
        pass

    def say(self, prompt, *script):
        """Run one turn, and return the model's last request as text."""
        self.model.script[:], self.model.requests[:] = script, []
        self.turn(prompt)
        self.is_new = False
        return json.dumps(self.model.requests[-1], ensure_ascii=False)

    def shell(self, command):
        self.add_settings(".claude/settings.json", {"permissions": {"allow": ["Bash"]}})
        self.add_settings(".gemini/settings.json", {"tools": {"allowed": ["run_shell_command"]}})
        return Step(tool=self.shell_tool, arguments={"command": command})

    def run(self, *arguments, stdin=""):
        command = [self.program, *arguments]
        return self.user.execute(command, env=self.env, stdin=stdin, timeout=TURN_SECONDS).stdout

    def add_settings(self, name, settings):
        path = self.user.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings)
        )


class ClaudeCode(Cli):
    name, program = "claude-code", "claude"
    shell_tool = "Bash"

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "mock",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def turn(self, prompt):
        tools = ["--permission-mode", "default", "--allowedTools", "Read,Agent,mcp__foreword"]
        selector = "--session-id" if self.is_new else "--resume"
        self.run("-p", selector, self.session, *tools, stdin=prompt)

    def read(self, path):
        return Step(tool="Read", arguments={"file_path": str(self.user.cwd / path)})

    def compact(self):
        return self.say("/compact")


class Codex(Cli):
    name, program = "codex", "codex"
    sandbox = ("-c", 'sandbox_mode="danger-full-access"')

    def configure(self):
        provider = f'name="mock",base_url="{self.model.url}/v1",env_key="KEY",wire_api="responses"'
        settings = [
            'model_provider="mock"',
            f"model_providers.mock={{{provider}}}",
            f"model_auto_compact_token_limit={WINDOW // 2}",
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
            "features.apps=false",
            "features.remote_plugin=false",
        ]
        self.flags = [word for setting in settings for word in ("-c", setting)]
        self.env["KEY"] = "mock"

    def trust_hooks(self):
        """What a user does in /hooks."""
        with subprocess.Popen(
            [self.program, *self.flags, "app-server"],
            cwd=self.user.cwd,
            env=self.user.env | self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as server:

            def call(method, **params):
                request = {"id": method, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                replies = map(json.loads, server.stdout)
                return next(reply for reply in replies if reply.get("id") == method)["result"]

            call("initialize", clientInfo={"name": "tests", "version": "1"})
            (listed,) = call("hooks/list", cwds=[str(self.user.cwd)])["data"]
            state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
            edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
            call("config/batchWrite", edits=[edit])
            server.stdin.close()
        assert listed["warnings"] + listed["errors"] == []

    def turn(self, prompt):
        resume = [] if self.is_new else ["resume", self.session]
        output = self.run(*self.flags, *self.sandbox, "exec", "--json", *resume, prompt)
        self.session = json.loads(output.splitlines()[0])["thread_id"]

    def shell(self, command):
        arguments = json.dumps({"cmd": command, "login": False, "yield_time_ms": 30_000})
        return Step(tool="exec", arguments=f"text((await tools.exec_command({arguments})).output)")

    def read(self, path):
        return self.shell(f"cat {path}")

    def compact(self):
        return self.say("Go on.", self.shell("true")._replace(tokens=WINDOW))


class Gemini(Cli):
    name = program = "gemini"
    shell_tool = "run_shell_command"

    def configure(self):
        quiet = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.add_settings(".gemini/settings.json", quiet)
        del self.env["HTTPS_PROXY"]  # it would send the model's requests there too
        self.env |= {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "mock",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def turn(self, prompt):
        selector = "--session-id" if self.is_new else "--resume"
        self.run("--model", "gemini-2.5-pro", selector, self.session, f"--prompt={prompt}")

    def read(self, path):
        return Step("I will look.", "read_file", {"file_path": path})

    def compact(self):
        look = Step(tool="list_directory", arguments={"dir_path": "."})
        return self.say("Go on.", look._replace(tokens=900_000))


class OpenClaw(Cli):
    name = program = "openclaw"
    shell_tool = "exec"
    mode = ("--local",)

    def configure(self):
        model = {"id": "mock", "name": "mock", "contextWindow": WINDOW, "maxTokens": 4096}
        model["compat"] = {"supportsUsageInStreaming": True}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "mock", "models": [model]}
        provider["api"] = "openai-completions"
        agent = {"model": {"primary": "mock/mock"}, "workspace": str(self.user.cwd)}
        settings = {
            "agents": {"defaults": agent | {"skipBootstrap": True}},
            "models": {"providers": {"mock": provider}, "catalogRefresh": {"enabled": False}},
            "logging": {"file": str(self.user.folder / "openclaw.log")},
            "telemetry": {"enabled": False},
            "update": {"checkOnStart": False},
        }
        self.add_settings(".openclaw/openclaw.json", settings)
        self.env |= {"OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}

    def turn(self, prompt):
        key = f"agent:main:{self.session}"
        self.run("agent", *self.mode, "--session-key", key, f"--message={prompt}")

    @contextmanager
    def gateway(self):
        """Turns go through a Gateway on loopback, without which there are no subagents."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = {"mode": "local", "bind": "loopback", "port": port}
        settings["auth"] = {"mode": "token", "token": uuid4().hex}
        self.add_settings(".openclaw/openclaw.json", {"gateway": settings})
        log = self.user.folder / "gateway.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [self.program, "gateway", "run"],
                cwd=self.user.home,
                env=self.user.env | self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            wait_for(lambda: "[gateway] ready" in log.read_text(), TURN_SECONDS)
            self.mode = ()
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()

    def read(self, path):
        return Step(tool="read", arguments={"path": path})

    def call(self, tool, **arguments):
        """All but the core tools are reached through this one."""
        return Step(tool="tool_call", arguments={"id": tool, "args": arguments})

    def compact(self):
        """It compacts as the next turn starts."""
        return self.say("Go on.", Step(tokens=WINDOW - 1000))


class OpenCode(Cli):
    name = program = "opencode"
    shell_tool = "bash"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "mock"},
            "models": {"mock": {"limit": {"context": WINDOW, "output": 4096}}},
        }
        settings = {"provider": {"mock": provider}, "model": "mock/mock", "share": "disabled"}
        self.env |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"):
            self.env[f"OPENCODE_DISABLE_{feature}"] = "1"

    def turn(self, prompt):
        selector = ["--title", "Test"] if self.is_new else ["--session", self.session]
        output = self.run("run", "--format", "json", *selector, stdin=prompt)
        self.session = json.loads(output.splitlines()[0])["sessionID"]

    def read(self, path):
        return Step(tool="read", arguments={"filePath": str(self.user.cwd / path)})

    def compact(self):
        return self.say("Go on.", Step(tokens=WINDOW - 1000))


class Copilot(Cli):
    name = program = "copilot"
    shell_tool = "bash"

    def configure(self):
        self.env |= {
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": str(WINDOW),
            "COPILOT_MODEL": "mock",
            "COPILOT_ALLOW_ALL": "true",
        }

    def turn(self, prompt):
        selector = "--session-id" if self.is_new else "--resume"
        self.run(f"{selector}={self.session}", f"--add-dir={BIN}", "-p", prompt)

    def shell(self, command):
        return Step(tool="bash", arguments={"command": command, "description": "Run it"})

    def read(self, path):
        return Step(tool="view", arguments={"path": str(self.user.cwd / path)})

    def compact(self):
        return self.say("/compact")
