"""Draw placed cut-outs with OpenGL. Mesa's software driver is enough."""

import sys
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import cv2
import moderngl
import numpy as np
from numpy.random import Generator

from ...vision.inputs.paths import InputError
from .box import Array, Box, Pixels, Shape
from .placement import UP, Placed, unit

ATLAS_WIDTH = 1536
SHADOW_REACH = 450.0  # mm from the trunk within which shadows fall

_FLAT_VERTEX = """#version 330
uniform mat4 camera; in vec3 position; in float number; flat out float owner;
void main() { gl_Position = camera * vec4(position, 1.0); owner = number; }"""
_FLAT_FRAGMENT = """#version 330
flat in float owner; out vec4 colour; void main() { colour = vec4(owner / 255.0); }"""


@dataclass(frozen=True)
class Camera:
    """Its frame has x right, y down and z forward; `focal` is in pixels."""

    rotation: Array
    centre: Array
    focal: float
    size: tuple[int, int]
    distortion: float = 0  # radial: the share by which a point at 45 degrees moves outwards

    def project(self, points: Array) -> Array:
        seen = (points - self.centre) @ self.rotation.T
        flat = seen[..., :2] / seen[..., 2:]
        bent = flat * (1 + self.distortion * np.square(flat).sum(axis=-1, keepdims=True))
        return bent * self.focal + np.array(self.size) / 2

    def distort(self, picture: Pixels, interpolation: int) -> Pixels:
        """What this lens makes of a pinhole's picture."""
        middle = (np.array(self.size) - 1) / 2
        intrinsics = np.array([[self.focal, 0, middle[0]], [0, self.focal, middle[1]], [0, 0, 1]])
        inverse = np.array([-self.distortion, 3 * self.distortion**2, 0, 0])
        maps = cv2.initUndistortRectifyMap(
            intrinsics, inverse, np.eye(3), intrinsics, self.size, cv2.CV_32FC1
        )
        return np.asarray(cv2.remap(picture, *maps, interpolation, borderMode=cv2.BORDER_REPLICATE), np.uint8)

    def clip_matrix(self, near: float = 40, far: float = 6000) -> Array:
        frustum = np.diag(
            [2 * self.focal / self.size[0], 2 * self.focal / self.size[1], (far + near) / (far - near), 0]
        )
        frustum[2, 3], frustum[3, 2] = -2 * far * near / (far - near), 1
        return frustum @ _rigid(self.rotation, self.centre)


def looking(forward: Array, roll: float = 0) -> Array:
    """The rotation of a camera that looks along `forward`."""
    forward = unit(forward)
    right = unit(np.cross(forward, UP))
    right = right * np.cos(roll) + np.cross(forward, right) * np.sin(roll)
    return np.array([right, np.cross(forward, right), forward])


def _rigid(rotation: Array, centre: Array) -> Array:
    return np.vstack([np.c_[rotation, -rotation @ centre], [0, 0, 0, 1]])


def _atlas(shapes: list[Shape], edge_colour: tuple[int, int, int]) -> tuple[Pixels, dict[Shape, Array]]:
    """All the art on one sheet, whose corner has the edge colour, and each shape's top left on it."""
    corners, x, y, row_height = {}, 8, 0, 8
    for shape in sorted(shapes, key=lambda shape: -shape.art.shape[0]):
        height, width = shape.art.shape[:2]
        if x + width > ATLAS_WIDTH:
            x, y, row_height = 0, y + row_height, 0
        corners[shape], x, row_height = np.array([x, y]), x + width, max(row_height, height)
    sheet = np.zeros((y + row_height, ATLAS_WIDTH, 3), np.uint8)
    sheet[:8, :8] = edge_colour
    for shape, (x, y) in corners.items():
        sheet[y : y + shape.art.shape[0], x : x + shape.art.shape[1]] = shape.art
    return sheet, corners


def _prism(shape: Shape, corner: Array) -> Array:
    """(n, 8) vertices of a shape one unit thick: position, normal, and place on the atlas in pixels."""
    left, bottom, right, top = shape.outline.bounds
    scale = (np.array(shape.art.shape[1::-1]) - 1) / (right - left, bottom - top)

    def vertices(points: Array, z: Array | float, normal: Array, painted: bool) -> Array:
        rows = np.zeros((len(points), 8))
        rows[:, :2], rows[:, 2], rows[:, 3:6] = points, z, normal
        rows[:, 6:] = (points - (left, top)) * scale + corner + 0.5 if painted else 4
        return rows

    start, end = np.vstack(shape.rings), np.vstack([np.roll(ring, -1, axis=0) for ring in shape.rings])
    outward = np.c_[(end - start)[:, ::-1] * (1, -1), np.zeros(len(start))]
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-9
    wall = np.stack([start, end, end, start, end, start], axis=1).reshape(-1, 2)
    heights = np.tile([-0.5, -0.5, 0.5, -0.5, 0.5, 0.5], len(start))
    faces = [vertices(shape.triangles, side / 2, UP * side, True) for side in (1, -1)]
    return np.vstack([*faces, vertices(wall, heights, np.repeat(outward, 6, axis=0), shape.kind == "thing")])


class Renderer:
    """Holds one OpenGL context. `stage` a scene, then `draw` it through any number of cameras."""

    def __init__(self) -> None:
        # Linux draws through EGL, which needs no screen. macOS and Windows have one OpenGL each.
        backend: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        try:
            self._gl = moderngl.create_context(standalone=True, **backend)
        except Exception as error:  # moderngl raises a bare Exception
            advice = "Update the graphics driver."
            if backend:
                advice = (
                    "On Debian or Ubuntu, run: apt-get install libegl1 libgl1 libgl1-mesa-dri libegl-mesa0"
                )
            raise InputError(f"The simulator needs OpenGL 3.3 ({error}). {advice}") from error
        self._gl.enable(moderngl.DEPTH_TEST)
        vertex, fragment = (
            files(__package__).joinpath(f"scene.{stage}.glsl").read_text() for stage in ("vert", "frag")
        )
        self._lit: Any = self._gl.program(vertex_shader=vertex, fragment_shader=fragment)
        self._flat: Any = self._gl.program(vertex_shader=_FLAT_VERTEX, fragment_shader=_FLAT_FRAGMENT)
        self._lit["shadows"] = 1
        self._targets: dict[tuple[int, int], tuple[moderngl.Framebuffer, moderngl.Framebuffer]] = {}
        self._staged: list[Any] = []

    def _own(self, resource: Any) -> Any:
        self._staged.append(resource)
        return resource

    def stage(self, rng: Generator, box: Box, things: list[Placed], table: float, cloth: Pixels) -> None:
        """Load a scene and light it. `table` is the height of the table's top."""
        while self._staged:
            self._staged.pop().release()
        sheet, corners = _atlas(list(dict.fromkeys(thing.shape for thing in things)), box.edge_colour)
        prisms = {shape: _prism(shape, corner) for shape, corner in corners.items()}
        meshes = []
        for number, thing in enumerate(things, 1):
            prism, frame = prisms[thing.shape], np.vstack([thing.axes, thing.normal])
            position = prism[:, :3] * (1, 1, thing.thickness or box.thickness) @ frame + thing.origin
            owner = np.full(len(prism), number if thing.id else 0)
            meshes.append(np.c_[position, prism[:, 3:6] @ frame, prism[:, 6:] / sheet.shape[1::-1], owner])
        buffer = self._own(self._gl.buffer(np.vstack(meshes).astype("f4").tobytes()))
        self._things = self._own(
            self._gl.vertex_array(self._lit, [(buffer, "3f 3f 2f 4x", "position", "normal", "art_at")])
        )
        self._outlines = self._own(
            self._gl.vertex_array(self._flat, [(buffer, "3f 20x f", "position", "number")])
        )
        self._art = self._own(self._gl.texture(sheet.shape[1::-1], 3, sheet.tobytes()))
        self._stage_table(rng, table, cloth)
        self._light(rng)

    def _stage_table(self, rng: Generator, height: float, cloth: Pixels) -> None:
        near, far = -rng.uniform(260, 900, 2), rng.uniform(260, 900, 2)
        corners = np.array([near, (far[0], near[1]), (near[0], far[1]), far])
        rows = np.c_[corners, np.full(4, height), np.tile(UP, (4, 1)), corners / rng.uniform(300, 900)]
        buffer = self._own(self._gl.buffer(rows.astype("f4").tobytes()))
        self._table = self._own(
            self._gl.vertex_array(self._lit, [(buffer, "3f 3f 2f", "position", "normal", "art_at")])
        )
        self._cloth = self._own(self._gl.texture(cloth.shape[1::-1], 3, cloth.tobytes()))

    def _light(self, rng: Generator) -> None:
        directions = np.array([unit(np.r_[rng.normal(size=2), rng.uniform(0.15, top)]) for top in (3, 2, 1)])
        strengths = (
            rng.dirichlet([rng.choice([0.7, 2]), 1, 0.7, 2.2])
            * (1.9, 1.7, 1.7, rng.uniform(0.4, 1.4))
            * rng.uniform(0.65, 1.2)
        )
        colours = strengths[:, None] * (1 + np.outer(rng.normal(0.04, 0.13, 4), (1, 0, -1.2)))
        sun = np.diag([1 / SHADOW_REACH, 1 / SHADOW_REACH, 1 / 1200, 1]) @ _rigid(
            looking(-directions[0]), UP * 100
        )
        side = int(rng.choice([128, 256, 512, 768]))
        depth = self._own(self._gl.depth_texture((side, side)))
        target = self._own(self._gl.framebuffer(depth_attachment=depth))
        target.use()
        target.clear()
        self._flat["camera"].write(sun.T.astype("f4").tobytes())
        self._outlines.render()
        depth.use(1)
        sun[2, 3] -= 2.2 * SHADOW_REACH / side * 2 / 1200  # keeps a surface out of its own shadow
        for name, value in (
            ("sun", sun.T),
            ("light_directions", directions),
            ("light_colours", colours[:3]),
            ("ambient", colours[3]),
            ("dapple", rng.normal(0, 0.02, 3)),
        ):
            self._lit[name].write(np.asarray(value, "f4").tobytes())
        self._lit["gloss"], self._lit["softness"] = rng.uniform(0, 0.8) ** 3, rng.uniform(0.5, 2) / side

    def draw(self, camera: Camera, room: Pixels) -> tuple[Pixels, Pixels]:
        """The RGB picture against the backdrop `room`, and the number from 1 of the piece at each pixel."""
        if camera.size not in self._targets:
            smooth = self._gl.simple_framebuffer(camera.size, samples=4)
            self._targets[camera.size] = smooth, self._gl.simple_framebuffer(camera.size)
        smooth, plain = self._targets[camera.size]
        for program in (self._lit, self._flat):
            program["camera"].write(camera.clip_matrix().T.astype("f4").tobytes())
        self._lit["eye"] = tuple(camera.centre)

        def read() -> Pixels:
            return np.frombuffer(plain.read(components=4), np.uint8).reshape(
                camera.size[1], camera.size[0], 4
            )

        smooth.use()
        smooth.clear()
        self._art.use(0)
        self._things.render()
        self._cloth.use(0)
        self._table.render(moderngl.TRIANGLE_STRIP)
        self._gl.copy_framebuffer(plain, smooth)
        drawn = read()
        gaps = cv2.cvtColor(255 - drawn[..., 3], cv2.COLOR_GRAY2RGB)
        picture = cv2.add(cv2.cvtColor(drawn, cv2.COLOR_RGBA2RGB), cv2.multiply(room, gaps, scale=1 / 255))
        plain.use()
        plain.clear()
        self._outlines.render()
        owners = np.ascontiguousarray(read()[..., 0])
        if not camera.distortion:
            return np.asarray(picture, np.uint8), owners
        return camera.distort(np.asarray(picture, np.uint8), cv2.INTER_CUBIC), camera.distort(
            owners, cv2.INTER_NEAREST
        )
