# Develops Capstan against the sandbox. It needs no Docker, kind or Azure account. See docs/sandbox.md.
# With kind and Docker, use Cluster API's Tiltfile and tilt-provider.yaml instead.

analytics_settings(False)
version_settings(check_updates = False)
docker_prune_settings(disable = True)

# Every command below names the sandbox's kubeconfig, so the current context is never used.
allow_k8s_contexts(k8s_context())

config.define_string("dir", usage = "the sandbox's directory (default .sandbox)")
config.define_string("flavor", usage = "the sample cluster's flavor (default aks)")
settings = config.parse()

env = {
    "SANDBOX_DIR": os.path.abspath(settings.get("dir", ".sandbox")),
    "FLAVOR": settings.get("flavor", "aks"),
}

# `tilt ci` presses the buttons itself.
ci = config.tilt_subcommand == "ci"

def in_sandbox(*commands):
    return ["bash", "-euo", "pipefail", "-c", "\n".join(['. "$SANDBOX_DIR/env"'] + list(commands))]

local_resource(
    "generate",
    cmd = "make generate",
    deps = ["api", "controllers", "internal/webhooks"],
    ignore = ["**/zz_generated.*", "**/*_test.go"],
    labels = ["capstan"],
)

local_resource(
    "sandbox",
    cmd = "make build",
    serve_cmd = 'exec bin/sandbox up --dir "$SANDBOX_DIR"',
    serve_env = env,
    readiness_probe = probe(period_secs = 2, exec = exec_action(["test", "-f", env["SANDBOX_DIR"] + "/env"])),
    resource_deps = ["generate"],
    labels = ["sandbox"],
)

manifests = ["config", "templates", "metadata.yaml"]

# Resources without allow_parallel run one at a time, in this order, so a change to api/ is generated first.
local_resource(
    "manifests",
    # make generate rewrites config/ on every save, and mostly with the same content.
    cmd = in_sandbox(
        "sums=$(find %s -type f -exec sha256sum {} + | sort)" % " ".join(manifests),
        'installed="$SANDBOX_DIR/state/manifests.sha256"',
        'if cmp -s "$installed" - <<<"$sums"; then echo "Nothing has changed."; exit; fi',
        'rm -f "$installed"',
        'sandbox reinstall --dir "$SANDBOX_DIR"',
        'echo "$sums" >"$installed"',
    ),
    env = env,
    deps = manifests,
    resource_deps = ["sandbox"],
    labels = ["capstan"],
)

local_resource(
    "manager",
    cmd = in_sandbox("make manager", 'sandbox restart-manager --dir "$SANDBOX_DIR"'),
    env = env,
    serve_cmd = 'exec tail -n 20 -F "$SANDBOX_DIR/logs/manager.log"',
    serve_env = env,
    deps = ["api", "controllers", "internal", "main.go", "flags.go", "go.mod", "go.sum"],
    ignore = ["**/*_test.go"],
    resource_deps = ["manifests"],
    labels = ["capstan"],
)

def button(name, after, *commands):
    local_resource(
        name,
        cmd = in_sandbox(*commands),
        env = env,
        auto_init = ci,
        trigger_mode = TRIGGER_MODE_MANUAL,
        resource_deps = [after],
        allow_parallel = True,
        labels = ["sample"],
    )

button(
    "create-sample-cluster",
    "manager",
    'clusterctl generate cluster sample --config "$CLUSTERCTL_CONFIG" --infrastructure capstan --flavor "$FLAVOR" | kubectl apply -f -',
    "kubectl wait cluster/sample --for=condition=Available --timeout=10m",
    'clusterctl describe cluster sample --config "$CLUSTERCTL_CONFIG"',
)

button(
    "delete-sample-cluster",
    "create-sample-cluster" if ci else "manager",
    "kubectl delete cluster sample --ignore-not-found --timeout=10m",
)
