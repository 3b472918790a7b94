package serve

func (s *Server) addAuth() error { return nil }
