version: "2"
run:
  build-tags: [browser, peers, faults, samples, install, upgrade, client, long]
linters:
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - lll
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - (io.ReadCloser).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 120
  exclusions:
    rules:
      # A struct tag cannot be wrapped.
      - linters: [lll]
        source: '^\s+\w+ +\S+ +`\w+:".*"`$'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
