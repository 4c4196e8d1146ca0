package main

import (
	"testing"

	"github.com/drover/drover/drovertest"
)

func TestContract(t *testing.T) { drovertest.TestDialer(t, Dialer{}) }
