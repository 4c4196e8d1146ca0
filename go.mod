module github.com/drover/drover

go 1.26.0

require (
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/go-crypt/x v0.4.17
	github.com/itchyny/timefmt-go v0.1.9
	github.com/jmespath-community/go-jmespath v1.1.1
	github.com/pkg/sftp v1.13.13
	github.com/spf13/pflag v1.1.0
	github.com/stretchr/testify v1.12.1
	go.uber.org/goleak v1.3.0
	go.yaml.in/yaml/v4 v4.0.0
	golang.org/x/crypto v0.62.0
	golang.org/x/net v0.65.0
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.51.0
	golang.org/x/term v0.49.0
	golang.org/x/text v0.45.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/kr/fs v0.1.0 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)
