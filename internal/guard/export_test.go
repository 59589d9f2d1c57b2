package guard

import "slices"

// PublicAddr is only ever given to fake dialers.
const PublicAddr = publicAddr

// Network lends the fake network to the tests of a whole gateway.
type Network struct{ network }

// NewNetwork connects each address of wires to a listener on loopback, and no other.
func NewNetwork(wires map[string]string) *Network {
	return &Network{network{names: map[string]string{}, wires: wires}}
}

func (n *Network) Dialer() DialFunc { return n.dial }

func (n *Network) Resolve(name, addrs string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.names[name] = addrs
}

func (n *Network) Dialled() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.dialled)
}
