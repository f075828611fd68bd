package handler

func (b Backend) settingsRoutes(router) {}
