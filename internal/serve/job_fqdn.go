package serve

func (s *Server) addFQDN() error { return nil }
