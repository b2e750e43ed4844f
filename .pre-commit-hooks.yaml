- id: toolgrade
  name: toolgrade
  description: Grade saved MCP tool lists, such as those that `toolgrade lint --dump` writes.
  entry: toolgrade lint
  language: python
  files: '(^|[/._-])(tools|tools[._-]list|snapshot)\.(json|ya?ml)$'
  require_serial: true
