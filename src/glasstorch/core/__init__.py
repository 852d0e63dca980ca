"""What a tensor is: a dtype, a device, a storage, a geometry and a history."""
