import type { Area } from "./area.ts";

export const attachments: Area = {
  samples: async () => ({}),

  async tour({ task }, client) {
    const { id } = await client.attachments.createUpload("notes.txt", "Some notes");
    await client.sendMessage(task.id, { text: "See the notes", attachments: [id] });
    await client.attachments.getAttachment(task.id, id);
    await client.attachments.deleteUpload((await client.attachments.createUpload("unused.txt", "")).id);
  },
};
