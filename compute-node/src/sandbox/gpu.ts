// What a sandbox needs in order to use the machine's GPUs.
import { globSync } from "node:fs";

/** NVIDIA's devices, AMD's, the render nodes that AMD and Intel compute on, and WSL's. */
const DEVICES = ["/dev/nvidia*", "/dev/kfd", "/dev/dri/renderD*", "/dev/dxg"];

/** Drivers read the hardware's layout from /sys. Their libraries are under /usr, which every sandbox has, or here. */
const DRIVER_FILES = ["/sys/{bus,class,dev,devices,module}", "/opt/{rocm,amdgpu}*", "/etc/OpenCL"];

export const gpuDevices = (root = ""): string[] => globSync(DEVICES.map((pattern) => root + pattern)).sort();

/** bubblewrap's arguments. They must follow `--dev`, which would cover the devices. */
export const gpuMounts = (root = ""): string[] => [
  ...gpuDevices(root).flatMap((path) => ["--dev-bind-try", path, path]),
  ...globSync(DRIVER_FILES.map((pattern) => root + pattern)).flatMap((path) => ["--ro-bind-try", path, path]),
];
