version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
    - unparam
  settings:
    misspell:
      ignore-rules: [adres]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
