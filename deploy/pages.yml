# Updates a toolgrade directory every week and publishes it to GitHub Pages.
#
# 1. Copy this file to .github/workflows/ in your copy of toolgrade, and commit a toolgrade.yaml (git add -f).
# 2. Under Settings > Pages, choose "GitHub Actions" as the source.
#
# The database and the snapshots are kept between runs as an asset of the release "directory-state".
# Whoever can read the repository can read it, the list of removed servers included.
name: Directory

on:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:
    inputs:
      remove:
        description: A server to take down first (optional)
        type: string

concurrency:
  group: directory

permissions: {}

jobs:
  update:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v4
        with:
          node-version: "22"

      - name: Install
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
          # Ubuntu 24.04 keeps ordinary users from making the namespaces that the sandbox needs.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          scripts/install

      - name: Fetch the state
        id: state
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # Any failure stops the job: starting afresh by mistake would bring removed servers back.
          releases=$(gh release list --limit 1000 --json tagName --jq '.[].tagName')
          if ! grep -qx directory-state <<<"$releases"; then
            gh release create directory-state --prerelease --notes "The directory's database and snapshots."
          fi
          latest=$(gh release view directory-state --json assets --jq '[.assets[] | select(.state == "uploaded") | .name] | max // ""')
          if [ -n "$latest" ]; then
            gh release download directory-state --pattern "$latest" --dir "$RUNNER_TEMP"
            tar -xzf "$RUNNER_TEMP/$latest"
          fi
          echo "previous=$latest" >>"$GITHUB_OUTPUT"

      - name: Take a server down
        if: inputs.remove
        env:
          NAME: ${{ inputs.remove }}
        run: .venv/bin/toolgrade remove -- "$NAME"

      - name: Update
        run: |
          .venv/bin/toolgrade doctor
          # A job may last six hours. A crawl that is cut short keeps what it did, and the next goes on.
          timeout 300m .venv/bin/toolgrade crawl || [ $? -eq 124 ]
          .venv/bin/toolgrade build

      - name: Keep the state
        if: ${{ !cancelled() && steps.state.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PREVIOUS: ${{ steps.state.outputs.previous }}
        run: |
          archive="$RUNNER_TEMP/state-$(date -u +%Y%m%dT%H%M%S).tar.gz"
          tar -czf "$archive" toolgrade.db* snapshots
          # The old one goes only once the new one is there.
          gh release upload directory-state "$archive"
          [ -z "$PREVIOUS" ] || gh release delete-asset directory-state "$PREVIOUS" --yes

      - uses: actions/upload-pages-artifact@v3
        with:
          path: output

  publish:
    needs: update
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
