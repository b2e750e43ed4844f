<?xml version="1.0" encoding="UTF-8"?>
{% set home = site.base_url or "./" %}
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for page, changed_at in pages %}
<url><loc>{{ home }}{{ page }}</loc>{% if changed_at %}<lastmod>{{ changed_at }}</lastmod>{% endif %}</url>
{% endfor %}
</urlset>
