// The shape that @grafana/schema gives to a dashboard made of the panels used here.
import type * as schema from '@grafana/schema';
import type * as stat from '@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen';
import type * as timeline from
  '@grafana/schema/dist/esm/raw/composable/statetimeline/panelcfg/x/StateTimelinePanelCfg_types.gen';
import type * as graph from
  '@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen';

// JSON holds an enum's string, which TypeScript does not accept for the enum.
type AsJson<T> = T extends string ? `${T}` : T extends object ? { [Key in keyof T]: AsJson<T[Key]> } : T;

// Grafana fills in the options that a panel leaves out.
interface Panel<Type, Options, Custom> extends Omit<schema.Panel, 'type' | 'options' | 'fieldConfig'> {
  type: Type;
  options?: Partial<Options>;
  fieldConfig?: {
    defaults: Omit<schema.FieldConfig, 'custom'> & { custom?: Partial<Custom> };
    overrides: schema.FieldConfigSource['overrides'];
  };
}

// The schema leaves these keys to the Prometheus data source.
interface Annotation extends schema.AnnotationQuery {
  expr: string;
  titleFormat: string;
  useValueForTime?: boolean;
}

export type DashboardJson = AsJson<
  Omit<schema.Dashboard, 'panels' | 'annotations'> & {
    annotations: { list: Annotation[] };
    panels: (
      | schema.RowPanel
      | Panel<'stat', stat.Options, never>
      | Panel<'state-timeline', timeline.Options, timeline.FieldConfig>
      | Panel<'table', schema.TableOptions, schema.TableFieldOptions>
      | Panel<'timeseries', graph.Options, graph.FieldConfig>
    )[];
  }
>;
