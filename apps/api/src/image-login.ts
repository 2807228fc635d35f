import { type ImageLogin, registryOf } from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";

interface ImageAndLogin {
  image: string | null;
  imageLogin: ImageLogin | null;
}

/** The image is read on both sides of the login, so that a change in between cannot pair it with another's. */
export async function savedImage({ repos }: Store, repoId: string): Promise<ImageAndLogin> {
  for (;;) {
    const { image } = await repos.get(repoId);
    const imageLogin = await repos.imageLogin(repoId);
    if ((await repos.get(repoId)).image === image) return { image, imageLogin };
  }
}

/** The image and its login are written as a pair, so that two changes at once cannot mix theirs. */
export function imageChanges(saved: ImageAndLogin, request: Partial<ImageAndLogin>): Partial<ImageAndLogin> {
  if (request.image === undefined && request.imageLogin === undefined) return {};
  const { image = saved.image, imageLogin = saved.imageLogin } = request;
  if (!imageLogin) return { image, imageLogin };
  if (image === null)
    throw new InvalidFieldError("imageLogin", "needs an image. Name one, or remove the login");
  if (!request.imageLogin && registryOf(image) !== registryOf(saved.image ?? ""))
    throw new InvalidFieldError(
      "imageLogin",
      "must be given again, or removed, when the image's registry changes",
    );
  return { image, imageLogin };
}
