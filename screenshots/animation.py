"""Joins screenshots into one SVG that plays them in turn."""

import re


def animated(frames, still):
    """`frames` are pairs of an SVG and its seconds. A viewer that cannot animate shows `still`."""
    whole, start = sum(seconds for _, seconds in frames), 0
    rules, groups = [], []
    for number, (svg, seconds) in enumerate(frames):
        begins, ends = (f"{100 * moment / whole:.2f}%" for moment in (start, start + seconds))
        start += seconds
        steps = f"0% {{opacity: 0}} {begins} {{opacity: 1}} {ends} {{opacity: 0}}"
        rules.append(f"@keyframes frame{number} {{{steps} 100% {{opacity: 0}}}}")
        rules.append(f"#frame{number} {{animation: frame{number} {whole}s step-end infinite}}")
        groups.append(f'<g id="frame{number}" opacity="{int(svg is still)}">{svg}</g>')
    style = "\n".join(rules)
    view_box = re.search(r'viewBox="[^"]*"', still)[0]
    return (
        f'<svg {view_box} xmlns="http://www.w3.org/2000/svg">\n'
        f"<style>\n{style}\n@media (prefers-reduced-motion) {{g {{animation: none !important}}}}\n"
        f"</style>\n{''.join(groups)}</svg>\n"
    )
