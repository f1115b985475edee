"""Each module has `make_router(service)`."""
