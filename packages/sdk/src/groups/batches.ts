import type {
  Batch,
  BatchDetail,
  BatchPreview,
  BatchQuery,
  CreateBatchRequest,
  CreateScheduleRequest,
  DropDependencyRequest,
  Firing,
  IssueQuery,
  OpenIssue,
  Page,
  PageQuery,
  PreviewBatchRequest,
  PreviewScheduleRequest,
  ResumeBatchRequest,
  Schedule,
  SchedulePreview,
  ScheduleQuery,
  UpdateBatchRequest,
  UpdateScheduleRequest,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

/** Batches and schedules. */
export class BatchesCalls extends Group {
  listBatches(query?: Partial<BatchQuery>): Promise<Page<Batch>> {
    return this.http.get("/batches", query);
  }

  /** Reads a list or a CSV into tasks, and makes nothing. */
  previewBatch(request: PreviewBatchRequest): Promise<BatchPreview> {
    return this.http.write("POST", "/batch-previews", request);
  }

  listIssues(repoId: string, query?: IssueQuery): Promise<Page<OpenIssue>> {
    return this.http.get(route`/repos/${repoId}/issues`, query);
  }

  createBatch(request: CreateBatchRequest, options?: CreateOptions): Promise<BatchDetail> {
    return this.http.create("/batches", request, options);
  }

  getBatch(id: string): Promise<BatchDetail> {
    return this.http.get(route`/batches/${id}`);
  }

  updateBatch(id: string, changes: UpdateBatchRequest): Promise<BatchDetail> {
    return this.http.write("PATCH", route`/batches/${id}`, changes);
  }

  resumeBatch(id: string, request: ResumeBatchRequest = {}, options?: CreateOptions): Promise<BatchDetail> {
    return this.http.create(route`/batches/${id}/resume`, request, options);
  }

  cancelBatch(id: string): Promise<BatchDetail> {
    return this.http.write("POST", route`/batches/${id}/cancel`);
  }

  dropDependency(id: string, request: DropDependencyRequest): Promise<BatchDetail> {
    return this.http.write("POST", route`/batches/${id}/drop-dependency`, request);
  }

  listSchedules(query?: Partial<ScheduleQuery>): Promise<Page<Schedule>> {
    return this.http.get("/schedules", query);
  }

  previewSchedule(request: PreviewScheduleRequest): Promise<SchedulePreview> {
    return this.http.write("POST", "/schedule-previews", request);
  }

  createSchedule(request: CreateScheduleRequest, options?: CreateOptions): Promise<Schedule> {
    return this.http.create("/schedules", request, options);
  }

  getSchedule(id: string): Promise<Schedule> {
    return this.http.get(route`/schedules/${id}`);
  }

  updateSchedule(id: string, changes: UpdateScheduleRequest): Promise<Schedule> {
    return this.http.write("PATCH", route`/schedules/${id}`, changes);
  }

  deleteSchedule(id: string): Promise<void> {
    return this.http.delete(route`/schedules/${id}`);
  }

  runSchedule(id: string, options?: CreateOptions): Promise<Firing> {
    return this.http.create(route`/schedules/${id}/firings`, undefined, options);
  }

  listFirings(id: string, query?: Partial<PageQuery>): Promise<Page<Firing>> {
    return this.http.get(route`/schedules/${id}/firings`, query);
  }
}
