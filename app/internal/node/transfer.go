package node

// addTransfer adds the local routes and the job that move data in and out.
func (n *Node) addTransfer() {}
