package serve

func (s *Server) addSourceSecrets() error { return nil }
