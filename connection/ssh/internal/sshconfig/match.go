package sshconfig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/posix/shell"
)

// Command is what a plain session asks the server to run, and what Match takes every session's to be.
// Any login shell, be it csh or fish, understands it.
const Command = "exec /bin/sh"

// match evaluates a Match line. One that cannot be evaluated is an error, since its block
// may be the one that says how the host is reached, unless an earlier criterion rules the host out.
func (r reader) match(ctx context.Context, args []string) (bool, error) {
	matches := !r.idle
	for len(args) > 0 {
		criterion, negated := strings.CutPrefix(args[0], "!")
		criterion, arg, joined := strings.Cut(criterion, "=")
		criterion = strings.ToLower(criterion)
		args = args[1:]
		if bare := criterion == "all" || criterion == "final" || criterion == "canonical"; !bare && !joined {
			if len(args) == 0 {
				return false, fmt.Errorf("Match %s has no value", criterion)
			}
			arg, args = args[0], args[1:]
		}
		if criterion == "final" && !negated {
			r.wantFinal = true
		}
		if !matches {
			continue
		}
		holds, err := r.holds(ctx, criterion, arg)
		if err != nil {
			return false, fmt.Errorf("Match %s: %w", criterion, err)
		}
		matches = holds != negated
	}
	return matches, nil
}

func (r reader) holds(ctx context.Context, criterion, arg string) (bool, error) {
	switch criterion {
	case "all":
		return true, nil
	case "final", "canonical":
		return r.final, nil
	case "host":
		return MatchList(strings.ToLower(arg), strings.ToLower(r.HostName())), nil
	case "originalhost":
		return MatchList(strings.ToLower(arg), strings.ToLower(r.Alias)), nil
	case "user":
		return MatchList(arg, r.User()), nil
	case "localuser":
		return MatchList(arg, localUser()), nil
	case "tagged":
		if !r.Has("tag") {
			return arg == "", nil // Not even "*" fits no tag.
		}
		return MatchList(arg, r.Get("tag")), nil
	case "sessiontype":
		return MatchList(arg, "exec"), nil
	case "command":
		return MatchList(arg, Command), nil
	case "localnetwork":
		return onNetwork(arg)
	case "version":
		return hasVersion(ctx, arg)
	case "exec":
		return r.succeeds(ctx, arg)
	}
	return false, Unsupportedf("there is no such criterion")
}

func (r reader) succeeds(ctx context.Context, text string) (bool, error) {
	text, err := r.ShellText(text)
	if err != nil {
		return false, err
	}
	cmd := InShell(ctx, text)
	cmd.Cancel = func() error { return shell.KillTree(cmd.Process) }
	if err := shell.Start(cmd); err != nil {
		return false, err
	}
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return false, nil
	}
	return err == nil, err
}

// onNetwork reports whether an interface that is up has an address in one of a list of networks.
func onNetwork(list string) (bool, error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return false, err
	}
	found := false
	for text := range strings.SplitSeq(list, ",") {
		if address, err := netip.ParseAddr(text); err == nil {
			text = netip.PrefixFrom(address, address.BitLen()).String()
		}
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return false, fmt.Errorf("%q is not a network", text)
		}
		for _, i := range interfaces {
			addresses, err := InterfaceAddresses(&i)
			if err != nil {
				return false, err
			}
			for _, address := range addresses {
				found = found || network.Contains(address)
			}
		}
	}
	return found, nil
}

// InterfaceAddresses returns the addresses of i, or none if it is down.
func InterfaceAddresses(i *net.Interface) (addresses []netip.Addr, _ error) {
	if i.Flags&net.FlagUp == 0 {
		return nil, nil
	}
	all, err := i.Addrs()
	for _, one := range all {
		if network, err := netip.ParsePrefix(one.String()); err == nil {
			addresses = append(addresses, network.Addr())
		}
	}
	return addresses, err
}

var release = regexp.MustCompile(`OpenSSH_[^\s,]+`)

// hasVersion matches the version of the user's ssh, which the file was written for.
func hasVersion(ctx context.Context, patterns string) (bool, error) {
	banner, err := exec.CommandContext(ctx, "ssh", "-V").CombinedOutput()
	if err != nil {
		return false, fmt.Errorf("asking ssh for its version: %w", err)
	}
	return MatchList(patterns, string(release.Find(banner))), nil
}
