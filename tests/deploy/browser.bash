# Chromium, through ChromeDriver on loopback. Shared by the page's tests and its benchmark.

# Usage: browser_start FOLDER
browser_start() {
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update "--user-data-dir=$1/profile"
        "--window-size=1360,1000") port=
    [[ $(id -u) != 0 ]] || flags+=(--no-sandbox)
    : >"$1/driver.log"
    chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
    export BROWSER_PID=$!
    for _ in {1..600}; do
        port=$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$1/driver.log")
        [[ -z $port ]] || break
        sleep 0.1
    done
    export BROWSER_URL=http://127.0.0.1:$port/session
    BROWSER_URL+=/$(printf '%s\n' "${flags[@]}" | jq -Rn --arg binary "$(command -v chromium)" \
        '{capabilities: {alwaysMatch: {"goog:loggingPrefs": {browser: "ALL"}, timeouts: {implicit: 60000},
            "goog:chromeOptions": {binary: $binary, args: [inputs]}}}}' | browser_post "" | jq -r .sessionId)
}

browser_stop() {
    curl -sS --noproxy '*' --max-time 60 -X DELETE "$BROWSER_URL" >/dev/null || true
    kill "$BROWSER_PID"
}

# Usage: browser_post PATH <JSON. Prints the value, and fails if it is an error.
browser_post() {
    curl -sS --noproxy '*' --max-time 120 --data-binary @- "$BROWSER_URL$1" |
        jq '.value | if type == "object" and has("error") then error(.message) else . end'
}

# Usage: browser_open FILE[#FRAGMENT]
browser_open() {
    echo '{"url": "about:blank"}' | browser_post /url >/dev/null
    jq -n --arg url "file://$1" '{$url}' | browser_post /url >/dev/null
    element 'main:not([hidden]) h1' >/dev/null
}

# Waits for the selector to match, and prints the element's id.
element() {
    local found
    found=$(jq -n --arg value "$1" '{using: "css selector", $value}' | browser_post /element) &&
        jq -r '.[]' <<<"$found"
}

click() {
    echo '{}' | browser_post "/element/$(element "$1")/click" >/dev/null
}

type_into() {
    jq -n --arg text "$2" '{$text}' | browser_post "/element/$(element "$1")/value" >/dev/null
}

# Prints an expression's value. For a list, an item a line.
evaluate() {
    jq -n --arg script "return $1" '{$script, args: []}' | browser_post /execute/sync |
        jq -r 'if type == "array" then .[] else . end'
}

texts() {
    evaluate "[...document.querySelectorAll('$1')].map((node) => node.textContent.trim())"
}

# What the console has had since the last call: a script's errors, and anything that was blocked.
console_messages() {
    echo '{"type": "browser"}' | browser_post /se/log | jq -r '.[].message'
}
