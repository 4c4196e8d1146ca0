//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"
)

const (
	floorCommand = "as-floor"
	// The size of the work in commands.yml.
	playHosts, floorCommands = 4, 50
)

// floor is the least that commands.yml can cost: a bare client that writes each
// command to one kept shell a host, in lock-step.
func floor(args []string) error {
	address, user, keyFile, knownHosts := args[0], args[1], args[2], args[3]
	config, err := floorConfig(user, keyFile, knownHosts)
	if err != nil {
		return err
	}
	var commands [playHosts]func() error
	err = onEachHost(func(i int) (err error) {
		commands[i], err = keptShell(address, config)
		return err
	})
	for n := 0; n < floorCommands && err == nil; n++ {
		err = onEachHost(func(i int) error { return commands[i]() })
	}
	return err
}

func onEachHost(f func(i int) error) error {
	var hosts errgroup.Group
	for i := range playHosts {
		hosts.Go(func() error { return f(i) })
	}
	return hosts.Wait()
}

func floorConfig(user, keyFile, knownHosts string) (*ssh.ClientConfig, error) {
	pem, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	key, err := ssh.ParsePrivateKey(pem)
	if err != nil {
		return nil, err
	}
	known, err := os.ReadFile(knownHosts)
	if err != nil {
		return nil, err
	}
	_, _, hostKey, _, _, err := ssh.ParseKnownHosts(known)
	return &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyCallback: ssh.FixedHostKey(hostKey), HostKeyAlgorithms: []string{ssh.KeyAlgoED25519},
	}, err
}

// keptShell logs in, and returns a function that runs the command once.
func keptShell(address string, config *ssh.ClientConfig) (func() error, error) {
	client, err := ssh.Dial("tcp", address, config)
	if err != nil {
		return nil, err
	}
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	stdin, _ := session.StdinPipe() // These fail only after Start.
	stdout, _ := session.StdoutPipe()
	lines := bufio.NewReader(stdout)
	name, _ := os.Hostname()
	return func() error {
		if _, err := io.WriteString(stdin, "uname -n\n"); err != nil {
			return err
		}
		line, err := lines.ReadString('\n')
		if err == nil && line != name+"\n" {
			err = fmt.Errorf("uname -n printed %q", line)
		}
		return err
	}, session.Start("/bin/sh")
}
