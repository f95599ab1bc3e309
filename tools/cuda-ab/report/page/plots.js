
// Small SVG plots, all of one width.
const PLOT = { width: 280, left: 44, right: 270 };
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 }).format;

// The range is never so narrow that ordinary scatter looks like a swing.
function scale(values, from, to, leastShare = 0.1) {
    const low = values.reduce((a, b) => Math.min(a, b));
    const high = values.reduce((a, b) => Math.max(a, b));
    const half = Math.max(high - low, Math.abs(high) * leastShare, 1e-9) * 0.55;
    const start = Math.max((low + high) / 2 - half, 0);
    const end = (low + high) / 2 + half;
    const at = (value) => from + ((value - start) / (end - start)) * (to - from);
    const power = 10 ** Math.floor(Math.log10((end - start) / 5));
    const step = [1, 2, 5, 10].map((n) => n * power).find((size) => (end - start) / size <= 5);

    at.ticks = [];
    for (let n = Math.ceil(start / step); n * step <= end; n++)
        at.ticks.push(n * step);
    return at;
}

function plot(height, label, ...children) {
    return shape("svg", { viewBox: `0 0 ${PLOT.width} ${height}`, role: "img", "aria-label": label }, children);
}

const line = (className, x1, y1, x2, y2, ...tip) => shape("line", { class: className, x1, y1, x2, y2 }, tip);
const caption = (x, y, anchor, text) => shape("text", { x, y, "text-anchor": anchor }, text);
const tooltip = (text) => shape("title", {}, text);

function plotPanel(metric, ...plots) {
    const better = metric.rule === "rate" ? "↑ better" : "↓ better";

    return panel(el("h3", {}, metric.name, " ", dim(better)), plots);
}

// points: { value, host, slow }. A slow card would be a bar too low to see, so it is a dot.
function histogram(metric, points) {
    const floor = 58, width = 4;
    const x = scale(points.map((point) => point.value), PLOT.left, PLOT.right);
    const bins = groupBy(points, (point) => Math.floor(x(point.value) / width));
    const tallest = Math.max(...[...bins.values()].map((bin) => bin.length));

    const marks = [...bins].map(([index, bin]) => {
        const height = Math.max((bin.length / tallest) * (floor - 12), 1.5);
        const slow = bin.filter((point) => point.slow);
        const names = slow.slice(0, 10).map((point) => `${point.host.name}: ${rounded(point.value)}`);

        return [
            shape("rect", { class: "bar", x: index * width, y: floor - height, width: width - 0.6, height },
                tooltip(`${counted(bin.length, "card")} near ${rounded(bin[0].value)}`)),
            slow.length > 0 && shape("a", { href: hostUrl(slow[0].host) },
                shape("circle", { class: "outlier", cx: (index + 0.5) * width, cy: floor - height - 6, r: 4 },
                    tooltip(names.join("\n")))),
        ];
    });
    return plot(74, `${metric.name} across the fleet`,
        line("axis", PLOT.left, floor, PLOT.right, floor),
        caption(PLOT.left - 5, 18, "end", whole(tallest)), caption(PLOT.left - 5, 29, "end", "cards"),
        x.ticks.map((tick) => caption(x(tick), floor + 12, "middle", brief(tick))), marks);
}

// points: { time, value }, and for a fleet { low, high, worst } too. marks: { time, text }.
function timeline(metric, points, marks = []) {
    const top = 8, floor = 80;
    const times = points.map((point) => point.time);
    const first = times[0], last = times.at(-1);
    const x = (time) => PLOT.left + (last > first ? (time - first) / (last - first) : 0.5) * (PLOT.right - PLOT.left);
    const isFleet = "worst" in points[0];
    const y = scale(points.flatMap((p) => (isFleet ? [p.low, p.high, p.worst] : [p.value])), floor, top);
    const path = (list, key) => list.map((point) => `${x(point.time)},${y(point[key])}`).join(" ");

    return plot(96, `${metric.name} over time`,
        y.ticks.map((tick) => [line("axis", PLOT.left, y(tick), PLOT.right, y(tick)),
            caption(PLOT.left - 5, y(tick) + 3, "end", brief(tick))]),
        caption(PLOT.left, floor + 13, "start", date(first)), caption(PLOT.right, floor + 13, "end", date(last)),
        marks.filter((mark) => mark.time >= first && mark.time <= last)
            .map((mark) => line("mark", x(mark.time), top, x(mark.time), floor, tooltip(mark.text))),
        isFleet && [
            shape("polygon", { class: "band", points: `${path(points, "low")} ${path([...points].reverse(), "high")}` }),
            shape("polyline", { class: "worst", points: path(points, "worst") })],
        shape("polyline", { class: "curve", points: path(points, "value") }),
        points.map((point) => shape("circle", { class: "dot", cx: x(point.time), cy: y(point.value), r: 1.8 },
            tooltip(`${date(point.time)}: ${rounded(point.value)}`))));
}
