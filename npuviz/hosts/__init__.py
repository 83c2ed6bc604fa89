"""Stand-ins for the vendor's compiler and libraries, which let a user's own program drive a device."""
