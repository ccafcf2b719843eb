# A release goes to the GitHub repository RELEASE_OWNER/RELEASE_REPOSITORY, and its Homebrew cask to that
# owner's repository HOMEBREW_TAP if one is named. A snapshot needs none of them, and leaves all in dist/.
version: 2
project_name: rnws

before:
  hooks:
    - sh -c 'mkdir -p bin/completions && for shell in bash zsh fish powershell; do go run ./cmd/rnws completion $shell > bin/completions/rnws.$shell || exit; done'

builds:
  - main: ./cmd/rnws
    env: [CGO_ENABLED=0]
    goos: [darwin, linux, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }} -X rnws/supervisor/api.releaseCommitTime={{ .CommitTimestamp }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: bin/completions/*, dst: completions, strip_parent: true }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: '{{ not (isEnvSet "RELEASE_REPOSITORY") }}'
  github:
    owner: '{{ envOrDefault "RELEASE_OWNER" "OWNER" }}'
    name: '{{ envOrDefault "RELEASE_REPOSITORY" "REPOSITORY" }}'
  prerelease: auto

homebrew_casks:
  - description: Run and observe several React Native and Expo apps at once
    homepage: 'https://github.com/{{ envOrDefault "RELEASE_OWNER" "OWNER" }}/{{ envOrDefault "RELEASE_REPOSITORY" "REPOSITORY" }}'
    url:
      template: 'https://github.com/{{ envOrDefault "RELEASE_OWNER" "OWNER" }}/{{ envOrDefault "RELEASE_REPOSITORY" "REPOSITORY" }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}'
    completions:
      bash: completions/rnws.bash
      zsh: completions/rnws.zsh
      fish: completions/rnws.fish
    hooks:
      post:
        # The binary is not notarised, so macOS would refuse to run it.
        install: |
          system_command "/usr/bin/xattr", args: ["-dr", "com.apple.quarantine", "#{staged_path}/rnws"] if OS.mac?
    skip_upload: '{{ if isEnvSet "HOMEBREW_TAP" }}auto{{ else }}true{{ end }}'
    repository:
      owner: '{{ envOrDefault "RELEASE_OWNER" "OWNER" }}'
      name: '{{ envOrDefault "HOMEBREW_TAP" "TAP" }}'
      token: "{{ .Env.HOMEBREW_TAP_TOKEN }}"
