"""The pages' templates. Whatever is put into one is escaped."""

import jinja2

template = jinja2.Environment(
    loader=jinja2.PackageLoader("voxgauge.reports"), autoescape=True, trim_blocks=True, lstrip_blocks=True
).get_template
