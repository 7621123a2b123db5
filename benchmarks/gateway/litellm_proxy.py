# /// script
# requires-python = ">=3.11"
# dependencies = ["litellm[proxy]>=1.108,<2"]
# ///
"""LiteLLM's proxy at its fastest, in an environment of its own. Its arguments are its port, the provider and a key."""

import json
import os
import sys
from pathlib import Path

# Without these it would fetch tables from its makers' site as it starts.
_LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")

if __name__ == "__main__":
    port, provider, key = sys.argv[1:]
    config = {
        "model_list": [
            {"model_name": "m", "litellm_params": {"model": "openai/m", "api_base": provider, "api_key": "none"}}
        ],
        "litellm_settings": {"telemetry": False, "callbacks": [], "num_retries": 0},
        "general_settings": {"master_key": key},
    }
    Path("litellm.yaml").write_text(json.dumps(config))
    os.environ |= {f"LITELLM_LOCAL_{name}": "True" for name in _LOCAL}
    os.environ |= {"LITELLM_LOG": "ERROR", "LITELLM_MODE": "PRODUCTION"}
    program = str(Path(sys.executable).with_name("litellm"))
    os.execv(
        program, [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", port, "--num_workers", "1"]
    )
