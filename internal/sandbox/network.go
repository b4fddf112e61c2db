package sandbox

import (
	"fmt"

	"github.com/muse/muse/internal/sandbox/proxy"
)

// Network says which hosts a command can reach. Its own loopback servers work in every mode.
type Network string

// The network modes. The zero value acts as ProxyOnly.
const (
	ProxyOnly  Network = "proxy-only" // allowed hosts only
	Restricted Network = "restricted" // no outside host
	Enabled    Network = "enabled"    // every host
)

// ParseNetwork reads the name of a network mode. An empty name gives the default.
func ParseNetwork(name string) (Network, error) {
	switch mode := Network(name); mode {
	case "":
		return ProxyOnly, nil
	case ProxyOnly, Restricted, Enabled:
		return mode, nil
	}
	return "", fmt.Errorf("unknown network mode %q; use %s, %s or %s", name, ProxyOnly, Restricted, Enabled)
}

type (
	// A Host is an entry of the allow list.
	Host = proxy.Host
	// A Destination is a host, port and protocol that a command wants to reach.
	Destination = proxy.Destination
)

// ParseHost reads HOST[:PORT]. A URL stands for its host and port.
func ParseHost(entry string) (Host, error) { return proxy.ParseHost(entry) }

// proxied reports whether a connection through the proxy could succeed. If not, commands go without one.
func (p Policy) proxied() bool {
	return p.Network != Restricted && p.Network != Enabled && (len(p.AllowHosts) > 0 || p.Ask != nil)
}

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

func withProxy(env []string, address string) []string {
	for _, name := range proxyVariables {
		env = append(env, name+"=http://"+address)
	}
	const direct = "localhost,127.0.0.1,::1,127.0.0.0/8,0.0.0.0"
	return append(env, "NO_PROXY="+direct, "no_proxy="+direct)
}
