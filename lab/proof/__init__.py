"""Holds the model of the controller, src/model/controller.c, to real controllers."""
